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
from weibo_mood.stages.models.recipes import RECIPES, Recipe
from weibo_mood.stages.models.saved import saved_encoder
from weibo_mood.stages.models.starter import NEW_STUDENT, STARTER
from weibo_mood.stages.models.variants import BASELINE, STUDENT, VARIANTS, Variant
from weibo_mood.text_settings import TextSettings

T = TypeVar("T")

DEFAULT_VARIANT = "bert-textcnn"
_SUITS_ANY_NETWORK = {"epochs", "min_steps", "seed", "seeds", "checkpoint_seconds", "balance"}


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
    for_bert = (
        {**settings.train, **choice.changes}.keys() - _SUITS_ANY_NETWORK - _names(TextSettings)
    )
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
    encoder = choice.encoder or settings.encoder
    if encoder and encoder != STARTER and (folder := Path(encoder).expanduser()).is_dir():
        encoder = str(folder.resolve())
    # BERT's rates would teach a student next to nothing.
    own = RECIPES[STUDENT] if encoder in (STARTER, NEW_STUDENT) else row.recipe
    recipe_name = choice.recipe or settings.recipe
    base = _look_up(RECIPES, recipe_name, "recipe") if recipe_name else own
    recipe, text = _changed(base, changes), _changed(settings.text, changes)
    if row.encoder is None:
        return replace(row, recipe=Recipe(seed=recipe.seed), text=text)
    chosen = {"encoder": encoder or row.encoder, "head": choice.head or row.head}
    return replace(row, recipe=recipe, text=text, teacher=choice.teacher, **chosen)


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
    return [own, stamps, *map(_described, variant.members)]


def _names(settings: type) -> list[str]:
    return [setting.name for setting in fields(settings)]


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
