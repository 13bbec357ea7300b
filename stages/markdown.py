"""Markdown in which users' labels, file names and texts stay text."""

import html
import re
from collections.abc import Iterable, Sequence

_MARKS = re.compile(r"[\\`*\[\]|#!~$]|(?<!\w)_+|_+(?!\w)")


def plain(text: str) -> str:
    """On one line."""
    escaped = html.escape(" ".join(text.split()), quote=False)
    return _MARKS.sub(lambda marks: "".join(f"\\{mark}" for mark in marks[0]), escaped)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [map(plain, header), ["---"] * len(header), *(map(plain, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
