"""Moving the champion's alias, and the log of every move."""

import getpass
import json
import time
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

from weibo_mood.errors import InputError
from weibo_mood.locks import taking_turns
from weibo_mood.stages.registry.address import CHAMPION
from weibo_mood.stages.registry.versions import Registry, Version

_LOG_TAG = "log."


@dataclass(frozen=True)
class Move:
    time: str
    action: str  # "promote" or "rollback"
    version: int
    previous: int | None
    by: str
    reason: str


def history(registry: Registry, label_set: str) -> list[Move]:
    """Oldest first. It is kept in the registered model's tags, so a team's server has it too."""
    tags = registry.models()[label_set].tags
    return [Move(**json.loads(tags[key])) for key in sorted(tags) if key.startswith(_LOG_TAG)]


def promote(registry: Registry, version: Version, reason: str, by: str | None = None) -> Move:
    with taking_turns(registry.workspace, "promotion"):
        if version.tags.get("verdict") == "collapsed":
            raise InputError(
                f"{version.name} collapsed in training: {version.tags['reason']}. Promote another."
            )
        champion = registry.champion(version.label_set)
        if champion and champion.number == version.number:
            raise InputError(f"{version.name} is the champion already.")
        return _move(registry, "promote", version, champion, reason, by)


def roll_back(registry: Registry, label_set: str, reason: str) -> Move:
    """Give the alias back to the champion before this one. Again, and it goes back further."""
    with taking_turns(registry.workspace, "promotion"):
        champion = registry.resolve(CHAMPION, label_set)
        line: list[int] = []
        for move in history(registry, label_set):
            if move.action == "rollback":
                del line[len(line) - line[::-1].index(move.version) :]
            else:
                # `previous` is new to the line if someone set the alias in MLflow itself.
                line += [n for n in (move.previous, move.version) if n and [n] != line[-1:]]
        existing = {version.number: version for version in registry.versions(label_set)}
        earlier = [number for number in line if number != champion.number and number in existing]
        if not earlier:
            raise InputError(
                f"{champion.name} has no earlier champion to go back to. Choose a version with "
                "`weibo-mood models promote`."
            )
        return _move(registry, "rollback", existing[earlier[-1]], champion, reason, None)


def remember_aliases(registry: Registry, label_set: str) -> None:
    """Mark the versions that have an alias now, so that `prune` spares them once it has moved."""
    for version in registry.versions(label_set):
        if version.aliases and "had_alias" not in version.tags:
            registry.tag(version, had_alias=", ".join(version.aliases))


def _move(
    registry: Registry,
    action: str,
    version: Version,
    previous: Version | None,
    reason: str,
    by: str | None,
) -> Move:
    registry.folder(version)  # The champion must always load, so its files come first.
    remember_aliases(registry, version.label_set)
    registry.tag(version, had_alias=CHAMPION)
    move = Move(
        time=datetime.now(UTC).isoformat(timespec="seconds"),
        action=action,
        version=version.number,
        previous=previous.number if previous else None,
        by=by or getpass.getuser(),
        reason=reason,
    )
    # Logged first: after a kill in between, the run is repeated and no move goes unrecorded.
    entry = json.dumps(asdict(move), ensure_ascii=False)
    registry.client.set_registered_model_tag(version.model, f"{_LOG_TAG}{time.time_ns()}", entry)
    registry.client.set_registered_model_alias(version.model, CHAMPION, str(version.number))
    return move
