"""Removes what Weibo added to a text, and keeps what its author wrote.

Every pattern is bounded or stops at its own first character, so time grows in step with length.
"""

import html
import re

from weibo_mood.stages.text import characters
from weibo_mood.text_settings import TextSettings

_ICON_LETTER = re.compile(r'<i class="wbicon">[^<]{0,4}</i>')
_IMAGE_ALT = re.compile(r"""<img\b[^<>]{0,500}?\balt=["']?(\[[^\]<>]{1,20}\])[^<>]*>""", re.I)
_BREAK = re.compile(r"</?(?:br|p|div)\b[^<>]*>", re.I)
_TAG = re.compile(r"</?(?:a|b|em|font|i|img|span|strong|u)(?:\s[^<>=]*=[^<>]*| ?/?)>", re.I)
# Only whole entities: html.unescape alone would also read `&copy` in "cut&copy".
_ENTITY = re.compile(r"&(?:amp;){0,3}(#?\w{2,8};)")
_LINK = re.compile(r"https?://(?:t\.cn/[a-z0-9]+|[\w\-.~:/?#@%&=+]+)", re.I | re.A)
_BARE_LINK = re.compile(r"\bwww\.[\w\-]+\.[\w\-.~:/?#@%&=+]+", re.I | re.A)
_RETWEET = re.compile(r"\brt(?= @)", re.I)
_CHAIN = re.compile(r"// ?@")
_NOT_WORDS = re.compile(r"\[[^\[\]]{1,20}\]|#[^#]{1,50}#|[\W_]")
# Not after a letter or digit, where it is an e-mail address.
_MENTION = re.compile(r"(?:// ?|回复 ?|(?<![a-z0-9]))@([\w\-·]+)(?: ?[:：])?")
_LONGEST_NAME_BYTES = 30
_BOILERPLATE_HINT = re.compile("微博|全文|链接|视频|图|repost")
_BOILERPLATE = re.compile(
    r"(?<!\w)(?:转发微博|repost|分享图片|图片评论|查看图片)(?!\w)。?"
    r"|(?:转发微博|查看图片|(?<=\s)原图)(?=\s{0,9}$)"
    r"|(?:\.\.\.|…)? ?(?:展开|收起)全文(?:[cd](?![a-z]))?|(?:\.\.\.|…) ?全文"
    r"|(?:(?<![a-z])o)?网页链接"
    r"|(?:(?<=\s)[\w\-]{1,30}的|的)(?:微博|秒拍)视频(?!\w)"
    r"|\[组图共\d{1,2}张\]"
)


def clean(raw: str, settings: TextSettings) -> str:
    text = raw
    if settings.drop_markup:
        text = _without_markup(text)
    if settings.drop_links and "://" in text:
        text = _LINK.sub(" ", text)
    if settings.name_emoji:
        text = characters.name_emoji(text, bool(settings.english))
    if settings.normalise:
        text = characters.normalise(text)
    if settings.english:
        return _english_words(text, settings)
    if settings.simplify:
        text = characters.simplify(text)
    if settings.drop_repost_chain and (chain := _CHAIN.search(text)):
        own = _own_words(text[: chain.start()], settings)
        # An author who added nothing, or only 是啊 or [泪], speaks through the chain.
        if len(_NOT_WORDS.sub("", own)) >= settings.min_own_chars:
            return own
    return _own_words(text, settings)


def _without_markup(text: str) -> str:
    if "<" in text:
        text = _IMAGE_ALT.sub(r"\1", _ICON_LETTER.sub("", text))
        text = _TAG.sub("", _BREAK.sub(" ", text))
    if "&" in text:
        text = _ENTITY.sub(lambda found: html.unescape(f"&{found[1]}"), text)
    return text


def _own_words(text: str, settings: TextSettings) -> str:
    if settings.drop_mentions and "@" in text:
        text = _MENTION.sub(_without_name, text)
    if settings.drop_boilerplate and _BOILERPLATE_HINT.search(text):
        text = _BOILERPLATE.sub(" ", text)
    return " ".join(text.split())


def _english_words(text: str, settings: TextSettings) -> str:
    """Weibo's chains and stock phrases are not looked for: here "repost" is a word like another."""
    if settings.drop_links:
        text = _BARE_LINK.sub(" ", text)
    if settings.drop_boilerplate:
        text = _RETWEET.sub(" ", text)
    if settings.drop_mentions and "@" in text:
        text = _MENTION.sub(_without_name, text)
    return " ".join(text.split())


def _without_name(mention: re.Match[str]) -> str:
    # Past Weibo's limit it is a name run into a sentence, and the sentence matters more.
    too_long = len(mention[1].encode("gb18030")) > _LONGEST_NAME_BYTES
    return mention[0] if too_long else " "
