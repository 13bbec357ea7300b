"""The variant table: a name, an encoder, a head and a recipe."""

from dataclasses import dataclass, field
from typing import Any

from weibo_mood.stages.models.recipes import RECIPES, Recipe
from weibo_mood.stages.models.starter import STARTER
from weibo_mood.text_settings import TextSettings

BERT_CHINESE = "google-bert/bert-base-chinese"
BASELINE = "tfidf-linear"
STUDENT = "student"


@dataclass(frozen=True)
class Variant:
    name: str
    encoder: str | None  # None where there is nothing pre-trained to load.
    head: str
    recipe: Recipe = field(default_factory=Recipe)
    text: TextSettings = field(default_factory=TextSettings)
    teacher: str | None = None  # The model that labels unlabelled text for it.
    members: tuple["Variant", ...] = ()  # Of an ensemble.

    @property
    def is_network(self) -> bool:
        """Whether torch trains it, or some member of it."""
        return self.encoder is not None or any(member.is_network for member in self.members)

    @property
    def reads_unlabelled(self) -> bool:
        own = bool(self.teacher or self.recipe.pretrain_epochs)
        return own or any(member.reads_unlabelled for member in self.members)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Variant":
        parts: dict[str, Any] = {
            "recipe": Recipe(**stored["recipe"]),
            "text": TextSettings(**stored["text"]),
            "members": tuple(map(cls.from_json, stored.get("members", []))),
        }
        return cls(**stored | parts)


VARIANTS = {
    variant.name: variant
    for variant in (
        Variant("bert-textcnn", BERT_CHINESE, "textcnn"),
        Variant("bert", BERT_CHINESE, "first-token"),
        Variant(STUDENT, STARTER, "pooled", RECIPES["student"]),
        Variant(BASELINE, None, "linear"),
    )
}
