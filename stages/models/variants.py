"""The variant table: a name, an encoder, a head and a recipe."""

from dataclasses import dataclass, field
from typing import Any

from weibo_mood.stages.models.recipes import Recipe
from weibo_mood.text_settings import TextSettings

BERT_CHINESE = "google-bert/bert-base-chinese"
BASELINE = "tfidf-linear"


@dataclass(frozen=True)
class Variant:
    name: str
    encoder: str | None  # None where there is nothing pre-trained to load.
    head: str
    recipe: Recipe = field(default_factory=Recipe)
    text: TextSettings = field(default_factory=TextSettings)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Variant":
        parts: dict[str, Any] = {
            "recipe": Recipe(**stored["recipe"]),
            "text": TextSettings(**stored["text"]),
        }
        return cls(**stored | parts)


VARIANTS = {
    variant.name: variant
    for variant in (
        Variant("bert-textcnn", BERT_CHINESE, "textcnn"),
        Variant("bert", BERT_CHINESE, "first-token"),
        Variant(BASELINE, None, "linear"),
    )
}
