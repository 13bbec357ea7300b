"""Locks between the processes of one workspace. The system frees them when their holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from filelock import FileLock, Timeout

from weibo_mood.progress import log
from weibo_mood.workspace import Workspace

Activity = Literal["run", "training", "promotion", "up"]


@contextmanager
def taking_turns(workspace: Workspace, activity: Activity) -> Iterator[None]:
    if is_busy(workspace, activity):
        log.info("Waiting for another %s in this workspace to end.", activity)
    with _lock(workspace, activity):
        yield


def is_busy(workspace: Workspace, activity: Activity) -> bool:
    if not (workspace.home / "locks").exists():
        return False
    try:
        with _lock(workspace, activity).acquire(blocking=False):
            return False
    except Timeout:
        return True


def _lock(workspace: Workspace, activity: Activity) -> FileLock:
    return FileLock(workspace.home / "locks" / f"{activity}.lock")
