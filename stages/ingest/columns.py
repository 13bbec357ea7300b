"""Which column is which, by the names that people and Weibo's other crawlers give them."""

import unicodedata
from collections.abc import Sequence

from weibo_mood.errors import InputError
from weibo_mood.stages.ingest.options import NONE

# Each string is a rank. A higher rank wins; two columns of one rank are ambiguous.
_TEXT_RANKS = (
    "text_raw raw_text full_text",
    "text content 微博正文 正文 微博内容 评论内容 内容 文本 评论文本 评论正文 微博文本 文本内容 "
    "博文内容 微博中文内容 留言内容 內容 評論內容 微博內容 comment_text comment_content "
    "weibo_text weibo_content review_text review_content text_a",
    "review sentence tweet body message 句子 博文 原文 texts contents",
    "comment post weibo 评论 評論 微博",
)
_LABEL_RANKS = (
    "label labels 情感标签 情绪标签 标注 人工标注 情緒標籤 情感標籤",
    "emotion sentiment polarity 情绪 情感 情緒 情感倾向 情感极性 情绪类别 情感类别 心情",
    "标签 標籤",
    "input_mood",
    "mood",
    "class target 类别 分类 類別",
)
# The first name present wins. A dot reaches into a JSON object.
_DETAILS = {
    "comment_id": "comment_id 评论id cid",
    "post_id": "note_id 微博id weibo_id post_id",
    "id": "id idstr mid 编号 序号 数据编号",
    "bid": "bid mblogid 微博bid",
    "parent": "parent retweet_id 源微博id retweet.id retweeted_status.id parent_id",
    "time": "完整日期 full_created_at create_date_time created_at 发布时间 评论时间 微博发布时间 "
    "publish_time 發布時間 發佈時間 创建时间 发表时间 datetime 日期时间 time 时间 時間 "
    "create_time timestamp",
    "date": "date 日期 发布日期 评论日期",
    "topic": "keyword source_keyword 关键词 搜索关键词 topic",
    "likes": "likes 点赞数 点赞 点赞量 赞 點讚數 attitudes_count like_count like_counts "
    "liked_count comment_like_count up_num",
    "reposts": "reposts 转发数 转发量 轉發數 reposts_count repost_count shared_count retweet_num",
    "comments": "comments 评论数 评论量 回复数 評論數 comments_count comment_count "
    "sub_comment_count comment_num",
    "link": "link url note_url 链接 微博链接",
    # Either an account's id or its name: the warehouse keeps only a salted hash.
    "author": "user_id uid 用户id creator_hash user._id user.id comment_user._id 用户昵称 昵称 "
    "用户名 作者 发布者 nickname screen_name user_name user.nick_name user.screen_name",
    "split": "split",
}
COUNTS = ("likes", "reposts", "comments")
_NAMES_SHOWN = 30


def plain(name: str) -> str:
    """A name without the differences that don't matter: case, width, spaces, _ and -."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(folded.split()).replace("_", "").replace("-", "").strip("\ufeff\u200b")


def _plain_set(names: Sequence[str]) -> set[str]:
    return {plain(name) for name in " ".join(names).split()}


_TEXT_NAMES = _plain_set(_TEXT_RANKS)
_KNOWN_NAMES = _TEXT_NAMES | _plain_set([*_LABEL_RANKS, *_DETAILS.values()])


def names_text(name: str, chosen: str | None) -> bool:
    return plain(name) == plain(chosen) if chosen else plain(name) in _TEXT_NAMES


def count_known(names: Sequence[str]) -> int:
    return sum(plain(name) in _KNOWN_NAMES for name in names)


def find_text(file: str, header: Sequence[str], chosen: str | None) -> int:
    found = _find(file, header, chosen, _TEXT_RANKS, "text")
    if found is None:
        raise InputError(
            f"{file} has no text column. Its columns are: {listed(header)}. "
            "Name one with --text-column."
        )
    return found


def find_label(file: str, header: Sequence[str], chosen: str | None) -> int | None:
    if chosen == NONE and NONE not in header:
        return None
    if not chosen and "input_confidence" in header:  # An earlier model's answers, set aside.
        header = ["" if name == "input_mood" else name for name in header]
    return _find(file, header, chosen, _LABEL_RANKS, "label")


def find_details(header: Sequence[str]) -> dict[str, list[tuple[int, str]]]:
    """For each detail, the columns that may hold it, best first, each with its inner key or ''."""
    indexes = {plain(name): index for index, name in reversed(list(enumerate(header)))}
    return {
        detail: [
            (indexes[plain(outer)], inner)
            for outer, _, inner in (name.partition(".") for name in names.split())
            if plain(outer) in indexes
        ]
        for detail, names in _DETAILS.items()
    }


def predicted_labels(header: Sequence[str]) -> list[str]:
    """The labels of the model whose `predict` wrote this table; none for any other table."""
    if "mood" not in header:
        return []
    following = list(header[header.index("mood") + 1 :])
    if following[:1] != ["confidence"]:
        return []
    return [name.removeprefix("p_") for name in following if name.startswith("p_")]


def listed(names: Sequence[str]) -> str:
    shown = [name.strip()[:40] for name in names if name.strip()]
    return ", ".join(shown[:_NAMES_SHOWN] + ["…"] * (len(shown) > _NAMES_SHOWN))


def _find(
    file: str, header: Sequence[str], chosen: str | None, ranks: Sequence[str], role: str
) -> int | None:
    if chosen and header.count(chosen) == 1:
        return header.index(chosen)
    plain_header = [plain(name) for name in header]
    for names in [{plain(chosen)}] if chosen else [_plain_set([rank]) for rank in ranks]:
        found = [index for index, name in enumerate(plain_header) if name in names]
        if len(found) == 1:
            return found[0]
        if found:
            same = len({header[index] for index in found}) == 1
            raise InputError(
                f"{file} has more than one {role} column: {listed([header[i] for i in found])}. "
                + ("Rename all but one." if same else f"Name one with --{role}-column.")
            )
    if chosen:
        raise InputError(
            f"{file} has no column {chosen}. Its columns are: {listed(header)}. "
            f"Name one of them with --{role}-column."
        )
    return None
