"""The variant table: a name, an encoder, a head and a recipe."""

from dataclasses import dataclass, field
from typing import Any

from weibo_mood.stages.models.recipes import RECIPES, Recipe
from weibo_mood.stages.models.starter import NEW_STUDENT, STARTER
from weibo_mood.text_settings import TextSettings

BERT_CHINESE = "google-bert/bert-base-chinese"
ROBERTA_CHINESE = "hfl/chinese-roberta-wwm-ext"
GPT_CHINESE = "uer/gpt2-chinese-cluecorpussmall"
# As encoders' names: these two are pre-trained on the workspace's own text.
WORD2VEC, ELMO = "word2vec", "elmo"
FROM_TEXT = (WORD2VEC, ELMO)
# The `model_type` in the config of each of our own small encoders.
MODEL_TYPES = {kind: f"weibo-mood-{kind}" for kind in ("student", *FROM_TEXT)}
# What stands in for each encoder on English text.
FOR_ENGLISH = {
    BERT_CHINESE: "google-bert/bert-base-uncased",
    ROBERTA_CHINESE: "FacebookAI/roberta-base",
    GPT_CHINESE: "openai-community/gpt2",
    STARTER: NEW_STUDENT,
}

BASELINE = "tfidf-linear"
STUDENT = "student"
WORD_SVM_HEAD = "word2vec-svm"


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
        learns_words = self.encoder in FROM_TEXT or self.head == WORD_SVM_HEAD
        own = bool(self.teacher or self.recipe.pretrain_epochs or learns_words)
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
        Variant("gpt", GPT_CHINESE, "last-token"),
        Variant("elmo-textcnn", ELMO, "textcnn", RECIPES[ELMO]),
        Variant("roberta", ROBERTA_CHINESE, "first-token"),
        *(
            Variant(head, WORD2VEC, head, RECIPES[WORD2VEC])
            for head in ("bilstm", "bigru", "bigru-attention")
        ),
        *(
            Variant(f"bert-{head}", BERT_CHINESE, head)
            for head in ("lstm", "bilstm", "gru", "bigru", "bilstm-attention")
        ),
        Variant("word2vec-svm", None, WORD_SVM_HEAD),
        Variant(BASELINE, None, "linear"),
    )
}


def describe_variants() -> list[dict[str, str | None]]:
    return [
        {
            "variant": row.name,
            "encoder": row.encoder,
            "english_encoder": FOR_ENGLISH.get(row.encoder or "", row.encoder),
            "head": row.head,
            "recipe": row.encoder and next(n for n, r in RECIPES.items() if r == row.recipe),
        }
        for row in VARIANTS.values()
    ]
