"""From flags and settings to the variants to train. A bad choice is refused before work starts."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from weibo_mood.errors import InputError
from weibo_mood.settings import Settings, describe_invalid
from weibo_mood.stages.models.recipes import RECIPES, Recipe
from weibo_mood.stages.models.variants import BASELINE, VARIANTS, Variant
from weibo_mood.text_settings import TextSettings

T = TypeVar("T")


@dataclass(frozen=True)
class Choice:
    """What the user asked for. Whatever is left out comes from the settings."""

    variants: list[str] = field(default_factory=list)
    encoder: str | None = None
    recipe: str | None = None
    changes: dict[str, Any] = field(default_factory=dict)


def plan_variants(settings: Settings, choice: Choice) -> list[Variant]:
    """The baseline comes first, always: it takes seconds and gives the others a yardstick."""
    changes = {**settings.train, **choice.changes}
    known = [setting.name for kind in (Recipe, TextSettings) for setting in fields(kind)]
    if unknown := sorted(changes.keys() - set(known)):
        raise InputError(f"There is no setting {unknown[0]}. Choose from: {', '.join(known)}.")
    recipe_name = choice.recipe or settings.recipe
    encoder = choice.encoder or settings.encoder
    if encoder and (folder := Path(encoder).expanduser()).is_dir():
        encoder = str(folder.resolve())

    planned = []
    for name in dict.fromkeys([BASELINE, *(choice.variants or settings.variants)]):
        row = _look_up(VARIANTS, name, "variant")
        base = _look_up(RECIPES, recipe_name, "recipe") if recipe_name else row.recipe
        recipe, text = _changed(base, changes), _changed(settings.text, changes)
        if row.encoder is None:
            planned.append(replace(row, recipe=Recipe(seed=recipe.seed), text=text))
        else:
            planned.append(replace(row, encoder=encoder or row.encoder, recipe=recipe, text=text))
    return planned


def model_id(variant: Variant, data_digest: str, attempt: str = "") -> str:
    """Names a model by all that decides it, so that the same work is never done twice."""
    described = asdict(replace(variant, recipe=replace(variant.recipe, checkpoint_seconds=0)))
    folder = Path(variant.encoder or "")
    files = sorted(folder.iterdir()) if folder.is_absolute() and folder.is_dir() else []
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    decisive = json.dumps([described, stamps, data_digest, version("weibo-mood"), attempt])
    return f"{variant.name}-{hashlib.sha256(decisive.encode()).hexdigest()[:12]}"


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
