"""Rewrites the characters that a Chinese encoder's vocabulary lacks into ones that it has."""

import re
import unicodedata
from functools import cache, lru_cache

import opencc

# Chinese punctuation stays full-width, as encoders saw it in pre-training. Runs are bounded, as
# NFKC takes quadratic time on a long one of accents.
_UNUSUAL = re.compile(r"[^ -_a-~\u4e00-\u9fff，。！？：；（）、《》【】]{1,200}")
_PICTOGRAPHS = re.compile(
    r"[\u203c-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
    r"[\u200d\ufe0f\u203c-\u2bff\U0001f000-\U0001faff]{0,40}"
)
_MODIFIERS = re.compile(r"[\U0001f3fb-\U0001f3ff\ufe0f]")
_PUNCTUATION = str.maketrans("“”„〝〞‘’`´‵—―–‐−", "\"\"\"\"\"'''''-----")
_ELLIPSIS = re.compile("…+")
# Controls, formatting marks, lone surrogates, private icons and stray accents.
_INVISIBLE = {"Cc", "Cf", "Cs", "Co", "Mn", "Me"}


def name_emoji(text: str, english: bool = False) -> str:
    """😭 becomes [放声大哭], in the form of Weibo's own emoticons, or [loudly crying face]."""
    return _PICTOGRAPHS.sub(lambda found: _names(found[0], english), text)


def simplify(text: str) -> str:
    """Traditional characters become simplified ones."""
    # OpenCC takes UTF-8, which has no lone surrogates, and stops at a NUL.
    return _converter().convert(text.replace("\0", "").encode(errors="ignore").decode())


def normalise(text: str) -> str:
    """Lower case, half-width letters and digits, plain quotes and dashes, nothing invisible."""
    return _UNUSUAL.sub(lambda found: _plain(found[0]), text).lower()


@lru_cache(maxsize=1 << 14)
def _names(pictographs: str, english: bool) -> str:
    import emoji

    emoji.config.load_language("zh")

    def name(symbol: str, entry: dict[str, str]) -> str:
        if english:
            return f" [{entry['en'].strip(':').replace('_', ' ')}] "
        return f"[{entry.get('zh', entry['en']).strip(':')}]"

    return emoji.replace_emoji(_MODIFIERS.sub("", pictographs), name)


@lru_cache(maxsize=1 << 14)
def _plain(run: str) -> str:
    mapped = _ELLIPSIS.sub("...", run.translate(_PUNCTUATION))
    return "".join(
        character
        for character in unicodedata.normalize("NFKC", mapped)
        if character.isspace() or unicodedata.category(character) not in _INVISIBLE
    )


@cache
def _converter() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")
