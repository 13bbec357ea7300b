"""From flags and settings to the variants to train. A bad choice is refused before work starts."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from weibo_mood.errors import InputError
from weibo_mood.settings import Settings, describe_invalid
from weibo_mood.stages.models.hub import is_download
from weibo_mood.stages.models.recipes import LAMB_RATE_PER_ADAM_RATE, RECIPES, Recipe
from weibo_mood.stages.models.saved import saved_encoder
from weibo_mood.stages.models.starter import NEW_STUDENT, STARTER
from weibo_mood.stages.models.tokens import ENCODER_CONFIG
from weibo_mood.stages.models.variants import (
    BASELINE,
    ELMO,
    FOR_ENGLISH,
    FROM_TEXT,
    MODEL_TYPES,
    STUDENT,
    VARIANTS,
    WORD2VEC,
    WORD_SVM_HEAD,
    Variant,
)
from weibo_mood.stages.text.language import is_english
from weibo_mood.text_settings import TextSettings

T = TypeVar("T")

DEFAULT_VARIANT = "bert-textcnn"
OF_THE_MACHINE = ("device", "precision", "checkpoint_seconds")
_SUITS_ANY_NETWORK = {"epochs", "min_steps", "seed", "seeds", "checkpoint_seconds", "balance"}
# These say how hard to try. Their rates are BERT's, which would teach a small encoder nothing.
_LEVELS_OF_EFFORT = ("default", "quick", "best")
_RATES = ("learning_rate", "head_learning_rate")


@dataclass(frozen=True)
class Choice:
    """What the user asked for. Whatever is left out comes from the settings."""

    variants: list[str] = field(default_factory=list)
    encoder: str | None = None
    recipe: str | None = None
    changes: dict[str, Any] = field(default_factory=dict)
    head: str | None = None
    teacher: str | None = None


def leaves_the_model_open(settings: Settings, choice: Choice) -> bool:
    """Whether nothing that the user said names a model, or is meant for BERT."""
    for_any = {*_SUITS_ANY_NETWORK, *_names(TextSettings)}
    for_bert = {*settings.train, *choice.changes} - for_any
    named = choice.variants or settings.variants or choice.encoder or settings.encoder
    return not (named or choice.head or choice.recipe or settings.recipe or for_bert)


def plan_variants(settings: Settings, choice: Choice, texts: Sequence[str] = ()) -> list[Variant]:
    """The baseline comes first, always: it takes seconds and gives the others a yardstick."""
    small = (choice.encoder or settings.encoder) in (STARTER, NEW_STUDENT)
    default = STUDENT if small else DEFAULT_VARIANT
    names = dict.fromkeys([BASELINE, *(choice.variants or settings.variants or [default])])
    return [plan_variant(settings, name, choice, texts) for name in names]


def plan_variant(
    settings: Settings, name: str, choice: Choice, texts: Sequence[str] = ()
) -> Variant:
    """`name` may join several with +, for an ensemble. `texts` are some of the training texts."""
    if choice.teacher:  # The workspace's encoder and rates are meant for the teacher's kind.
        kept = {*OF_THE_MACHINE, *_names(TextSettings), "seed", "pool_size", "softness"}
        train = {key: value for key, value in settings.train.items() if key in kept}
        settings = settings.model_copy(update={"encoder": None, "train": train})
    planned = [_plan_row(settings, part, choice, texts) for part in name.split("+")]
    members = [
        replace(member, recipe=replace(member.recipe, seeds=1, seed=member.recipe.seed + n))
        for member in planned
        for n in range(member.recipe.seeds)
    ]
    if len(members) == 1:
        return members[0]
    seeds = max(member.recipe.seeds for member in planned)
    recipe = Recipe(seed=members[0].recipe.seed, pool_size=max(m.recipe.pool_size for m in members))
    title = name if seeds == 1 else f"{name}-x{seeds}"
    return Variant(title, None, "ensemble", recipe, members[0].text, choice.teacher, tuple(members))


def _plan_row(settings: Settings, name: str, choice: Choice, texts: Sequence[str]) -> Variant:
    changes = {**settings.train, **choice.changes}
    known = [*_names(Recipe), *_names(TextSettings)]
    if unknown := sorted(changes.keys() - set(known)):
        raise InputError(f"There is no setting {unknown[0]}. Choose from: {', '.join(known)}.")
    row = _look_up(VARIANTS, name, "variant")
    text = _changed(settings.text, changes)
    if text.english is None and is_english(texts):
        text = replace(text, english=True)
    recipe_name = choice.recipe or settings.recipe
    if row.encoder is None:
        recipe = _recipe(recipe_name, None, changes)
        read = ["seed", *(["pool_size", "encoder_epochs"] if row.head == WORD_SVM_HEAD else [])]
        return replace(row, recipe=Recipe(**_some(recipe, read)), text=text)

    own = FOR_ENGLISH.get(row.encoder, row.encoder) if text.english else row.encoder
    encoder = choice.encoder or settings.encoder or own
    folder = Path(encoder).expanduser()
    if encoder not in (STARTER, NEW_STUDENT, *FROM_TEXT) and folder.is_dir():
        encoder = str(folder.resolve())
    small = _small_kind(encoder)
    recipe = _recipe(recipe_name, small, changes)
    _refuse_unsuitable(encoder, recipe)
    head = _checked_head(choice.head) if choice.head else row.head
    if small == WORD2VEC and head in ("first-token", "last-token"):
        head = "mean-token"  # One word's vector knows nothing of the others.
    return Variant(row.name, encoder, head, recipe, text, choice.teacher)


def _small_kind(encoder: str) -> str | None:
    """Which of our own small encoders it is, if any. Each has a recipe of that name."""
    if encoder in (STARTER, NEW_STUDENT):
        return STUDENT
    if encoder in FROM_TEXT:
        return encoder
    if (folder := saved_encoder(encoder)) and (folder / ENCODER_CONFIG).exists():
        model_type = json.loads((folder / ENCODER_CONFIG).read_bytes())["model_type"]
        return next((kind for kind, known in MODEL_TYPES.items() if known == model_type), None)
    return None


def _recipe(name: str | None, small: str | None, changes: dict[str, Any]) -> Recipe:
    own = RECIPES[small or "default"]
    base = _look_up(RECIPES, name, "recipe") if name and name != "default" else own
    if small and name in _LEVELS_OF_EFFORT:
        base = replace(base, **_some(own, [*_RATES, "layer_decay", "frozen_share", "dropout"]))
    if small:
        base = replace(base, pool_size=own.pool_size)
    recipe = _changed(base, changes)
    if recipe.optimiser == base.optimiser:
        return recipe
    factor = LAMB_RATE_PER_ADAM_RATE ** (1 if recipe.optimiser == "lamb" else -1)
    rates = {rate: getattr(base, rate) * factor for rate in _RATES if rate not in changes}
    return replace(recipe, **rates)


def _refuse_unsuitable(encoder: str, recipe: Recipe) -> None:
    if recipe.depth and encoder != ELMO and not is_download(encoder):
        raise InputError(
            f"The encoder {encoder} is used whole, and has no depth to set. Unset depth, or train "
            "this variant by itself."
        )
    if recipe.pretrain_epochs and encoder in FROM_TEXT:
        raise InputError(
            f"pretrain_epochs is masked-language training, which {encoder} can't have. It is "
            "pre-trained in its own way: set encoder_epochs for that."
        )


def _checked_head(name: str) -> str:
    from weibo_mood.stages.models.heads import head_class
    from weibo_mood.stages.models.own_head import try_own_head

    head_class(name)
    if ":" in name:
        try_own_head(name)
    return name


def model_id(variant: Variant, data_digest: str, attempt: str = "") -> str:
    """Names a model by all that decides it, so that the same work is never done twice."""
    decisive = json.dumps([_described(variant), data_digest, version("weibo-mood"), attempt])
    return f"{variant.name}-{hashlib.sha256(decisive.encode()).hexdigest()[:12]}"


def _described(variant: Variant) -> list[Any]:
    recipe = replace(variant.recipe, checkpoint_seconds=0)
    folder = saved_encoder(variant.encoder or "") or Path(variant.encoder or "")
    files = sorted(folder.iterdir()) if folder.is_absolute() and folder.is_dir() else []
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    own = asdict(replace(variant, recipe=recipe, members=()))
    if ":" in variant.head:
        from weibo_mood.stages.models.own_head import source_digest

        own["head_source"] = source_digest(variant.head)
    return [own, stamps, *map(_described, variant.members)]


def _names(settings: type) -> list[str]:
    return [setting.name for setting in fields(settings)]


def _some(recipe: Recipe, names: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(recipe, name) for name in names}


def _look_up(table: dict[str, T], name: str, kind: str) -> T:
    if name not in table:
        raise InputError(f"There is no {kind} {name}. Choose from: {', '.join(table)}.")
    return table[name]


def _changed(settings: T, changes: dict[str, Any]) -> T:
    values = {name: changes.get(name, value) for name, value in vars(settings).items()}
    try:
        return TypeAdapter(type(settings)).validate_python(values)
    except ValidationError as error:
        raise InputError(f"{describe_invalid(error)} Correct its --set or its setting.") from None
