"""The one way from a raw text to what a model reads."""

from typing import NamedTuple

from weibo_mood.stages.text.clean import clean
from weibo_mood.stages.text.thinning import thin
from weibo_mood.stages.text.truncate import truncate
from weibo_mood.text_settings import TextSettings

EMPTY = "empty"
NOTHING_LEFT = "only links, names or boilerplate"


class Prepared(NamedTuple):
    text: str
    cut: bool = False
    dropped: str | None = None


def prepare(raw: str | None, settings: TextSettings) -> Prepared:
    if not raw or raw.isspace():
        return Prepared("", dropped=EMPTY)
    cleaned = clean(raw, settings)
    if not cleaned:
        return Prepared("", dropped=NOTHING_LEFT)
    cleaned = thin(cleaned, settings)
    text = truncate(cleaned, settings)
    return Prepared(text, cut=text != cleaned)
