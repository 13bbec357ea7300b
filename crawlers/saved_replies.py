"""Keeps replies for a bug report, without anything that identifies the user's login."""

import re
import time
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

from weibo_mood.crawlers.cookie import without_cookie
from weibo_mood.crawlers.refusals import Reply

_SCRIPT = re.compile(r"<script\b.*?(?:</script>|\Z)", re.DOTALL | re.IGNORECASE)
# A search page's script sets $CONFIG['uid'] and $CONFIG['nick'] to the user's own.
_OWN_ACCOUNT = re.compile(r"""\b(?:uid|nick)['"]?\]?\s*[=:]\s*['"]?([^'";,\s]{2,})""")


class SavedReplies:
    def __init__(self, folder: Path, cookie: str | None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._cookie = cookie
        self._run = time.strftime("%Y%m%d-%H%M%S")
        self._numbers = count(1)

    def save(self, url: str, reply: Reply) -> None:
        """Write the body, and a line in index.tsv. Headers are never kept."""
        text = reply.body.decode(errors="surrogateescape")
        is_json = text.lstrip().startswith("{")
        if not is_json:
            own = _OWN_ACCOUNT.findall("".join(_SCRIPT.findall(text)))
            text = _SCRIPT.sub("", text)
            for value in own:
                text = text.replace(value, "[removed]")
        route = urlsplit(url).path.rpartition("/")[2]
        name = f"{self._run}-{next(self._numbers):05}-{route}.{'json' if is_json else 'html'}"
        body = without_cookie(text, self._cookie).encode(errors="surrogateescape")
        (self._folder / name).write_bytes(body)
        line = f"{name}\t{reply.status}\t{url}\t{reply.location.partition('?')[0]}\n"
        with (self._folder / "index.tsv").open("a", encoding="utf-8") as index:
            index.write(without_cookie(line, self._cookie))
