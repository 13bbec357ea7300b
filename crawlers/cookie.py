"""The user's cookie: where it is read from, and how it is kept out of what we write."""

import os
import re
from pathlib import Path
from urllib.parse import quote

from weibo_mood.errors import InputError

VARIABLE = "WEIBO_MOOD_COOKIE"

# Values such as `1` or `weibo.com` are no secret, and removing them would ruin ordinary text.
_NO_SECRET = re.compile(r".{0,7}|[a-z.]+\.(?:com|cn)")


def read_cookie(file: Path | None) -> str | None:
    """The Cookie header, from the file if one is named, else from the variable."""
    if file is None:
        given = os.environ.get(VARIABLE, "")
    else:
        try:
            given = file.expanduser().read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise InputError("The cookie file is not UTF-8 text. Save it as UTF-8.") from None
        except OSError as error:
            # The path goes unnamed, in case it is the cookie, pasted in the wrong place.
            raise InputError(
                f"The cookie file can't be read: {error.strerror}. Check the path given to "
                "--cookie-file or crawl.cookie_file."
            ) from None
    cookie = re.sub(r"^cookie:\s*", "", given.strip().strip("'\""), flags=re.IGNORECASE)
    if not re.fullmatch(r"[ -~]*", cookie) or (file and not cookie):
        raise InputError(
            f"{'The cookie file' if file else VARIABLE} must hold one line of plain ASCII: the "
            "Cookie header, as in SUB=…; XSRF-TOKEN=…. Copy it again, whole."
        )
    return cookie if "=" in cookie else f"SUB={cookie}" if cookie else None


def values_of(cookie: str | None) -> dict[str, str]:
    pairs = (pair.strip().partition("=") for pair in (cookie or "").split(";"))
    return {name: value for name, _, value in pairs}


def without_cookie(text: str, cookie: str | None) -> str:
    for value in sorted(values_of(cookie).values(), key=len, reverse=True):
        if not _NO_SECRET.fullmatch(value):
            text = text.replace(value, "[removed]").replace(quote(value, safe=""), "[removed]")
    return text
