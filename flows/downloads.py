"""Fetches encoders before work starts, so that one that can't be had is no surprise hours in."""

from collections.abc import Sequence

from weibo_mood.errors import WeiboMoodError
from weibo_mood.progress import log
from weibo_mood.stages.models.hub import is_download, locate
from weibo_mood.stages.models.variants import Variant


def fetch_encoders(variants: Sequence[Variant], remedy: str = "") -> None:
    """Stops only if no variant is left to train. `remedy` may have a {} for the encoder's name."""
    needs = [downloads([variant]) for variant in variants]
    missing = {}
    for encoder in downloads(variants):
        try:
            locate(encoder)
        except WeiboMoodError as error:
            missing[encoder] = type(error)(f"{error} {remedy.format(encoder)}".strip())
    if missing and all(missing.keys() & encoders for encoders in needs):
        raise next(iter(missing.values()))
    for problem in missing.values():
        log.warning("%s", problem)


def downloads(variants: Sequence[Variant]) -> list[str]:
    """The encoders of these variants that come from the hub or a folder of its form."""
    named = {member.encoder for variant in variants for member in variant.members or [variant]}
    return sorted(name for name in named if name and is_download(name))
