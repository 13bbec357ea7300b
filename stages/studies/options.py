"""How much of a study to run, and what to change in it."""

from dataclasses import dataclass, field
from typing import Any

from weibo_mood.errors import InputError
from weibo_mood.stages.studies.design import ARM, Study, Table


@dataclass(frozen=True)
class Options:
    scale: float = 1.0
    test_scale: float | None = None  # Unset, it is `scale`.
    seeds: int | None = None
    folds: int | None = None
    only: list[str] = field(default_factory=list)
    changes: dict[str, Any] = field(default_factory=dict)
    substitutes: dict[str, str] = field(default_factory=dict)  # By encoder or by arm.
    data: str | None = None
    out: str | None = None

    def __post_init__(self) -> None:
        for flag, scale in (("--scale", self.scale), ("--test-scale", self.test_scale)):
            if scale is not None and not 0 < scale <= 1:
                raise InputError(f"{flag} is {scale:g}. Set it above 0 and at most 1.")
        if self.seeds and self.folds:
            raise InputError("--seeds and --folds are two ways to repeat a run. Give one of them.")


def narrowed(study: Study, options: Options) -> dict[str, Table]:
    """The tables that `--only` leaves, each with its data and arms listed, and `--set` applied."""
    wanted = _wanted(study, options.only)

    def kept(kind: str, values: list[Any]) -> list[Any]:
        return [value for value in values if shown(value) in wanted.get(kind, [shown(value)])]

    tables = {}
    for name in kept("table", list(study.tables)):
        table = study.tables[name]
        baseline = study.baseline(table)
        if clash := sorted(baseline.keys() & options.changes.keys()):
            raise InputError(
                f"The table {name} compares values of {clash[0]}, so --set can't fix it for all "
                f"rows. Choose among them with --only {clash[0]}=VALUE, or leave the table out."
            )
        vary: dict[str, Any] = {
            axis: {
                value: changes
                for value, changes in values.items()
                if kept(axis, [value]) or value == baseline.get(axis)
            }
            if isinstance(values, dict)
            else kept(axis, values)
            for axis, values in table.vary.items()
            if axis not in options.changes
        }
        data, arms = kept("data", table.data or list(study.data)), kept(ARM, study.axes(table)[ARM])
        if data and arms and all(vary.values()) and not (table.curve and table.curve not in vary):
            update = {"data": data, "arms": arms, "vary": vary, "baseline": baseline}
            tables[name] = table.model_copy(update=update)
    if not tables:
        raise InputError("No table has all that --only names. See the whole study with --show.")
    return tables


def shown(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)


def _wanted(study: Study, only: list[str]) -> dict[str, list[str]]:
    named = {"table": list(study.tables), "data": list(study.data), ARM: list(study.arms)}
    known = {kind: list(names) for kind, names in named.items()}
    for table in study.tables.values():
        for axis, values in table.vary.items():
            known.setdefault(axis, []).extend(map(shown, values))
    wanted: dict[str, list[str]] = {}
    for selector in only:
        kind, _, value = selector.rpartition("=")
        kinds = [each for each in ([kind] if kind else named) if value in known.get(each, [])]
        if len(kinds) > 1:
            raise InputError(f"{value} names two things. Write it as --only {kinds[0]}={value}.")
        if not kinds:
            choices = (f"{kind}={'|'.join(dict.fromkeys(names))}" for kind, names in known.items())
            raise InputError(f"The study has no {selector}. --only takes: {', '.join(choices)}.")
        wanted.setdefault(kinds[0], []).append(value)
    return wanted
