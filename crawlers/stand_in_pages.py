"""The stand-in's entries in Weibo's shapes: search pages and JSON."""

import html
import re
from collections.abc import Sequence
from datetime import datetime
from email.utils import format_datetime
from typing import Any
from urllib.parse import quote

from weibo_mood.crawlers.stand_in_corpus import Entry
from weibo_mood.crawlers.times import BEIJING, HOUR, MINUTE
from weibo_mood.weibo_ids import bid_of

CUT_AT = 140
PREVIEWED_REPLIES = 2

VISITOR_PAGE = "<html><head><title>Sina Visitor System</title></head><body></body></html>"
_NO_RESULT = (
    '<div class="card-wrap"><div class="card card-no-result s-pt20b40">'
    '<p>抱歉，未找到相关结果。</p></div></div><div class="m-error">以下是您可能感兴趣的微博</div>'
)
# Like Weibo's, a page names the account that is logged in.
OWN_ACCOUNT = ("7999999999", "正在登录的我")


def search_page(posts: Sequence[Entry], now: int, page: int = 1, pages: int = 1) -> str:
    pager = ""
    if pages > 1:
        items = "".join(f'<li><a href="?page={n}">第{n}页</a></li>' for n in range(1, pages + 1))
        following = f'<a class="next" href="?page={page + 1}">下一页</a>' if page < pages else ""
        pager = f'<div class="m-page"><ul class="s-scroll">{items}</ul>{following}</div>'
    return _page("".join(_card(post, now) for post in posts) + pager)


def no_result_page(recommended: Sequence[Entry], now: int) -> str:
    return _page(_NO_RESULT + "".join(_card(post, now) for post in recommended))


def post_json(post: Entry) -> dict[str, Any]:
    is_long = len(post.text) > CUT_AT
    shape = _entry_json(post, post.text[:CUT_AT] + " \u200b" * is_long) | {
        "mblogid": bid_of(str(post.id)),
        "visible": {"type": 0 if post.public else 10, "list_id": 0},
        "isLongText": is_long,
        "isAd": False,
        "reposts_count": post.likes // 3,
        "comments_count": post.comment_count(),
        "attitudes_count": post.likes if post.likes < 1_000_000 else "100万+",
    }
    if post.pinned:
        shape["isTop"] = 1
    if post.original:
        shape["retweeted_status"] = post_json(post.original) | {"user": None}
    return shape


def comment_json(comment: Entry, root: Entry | None = None) -> dict[str, Any]:
    shape = _entry_json(comment, comment.text)
    shape |= {"rootid": (root or comment).id, "like_counts": comment.likes, "source": "来自 某地"}
    if root:
        return shape | {"reply_comment": _entry_json(root, root.text)}
    preview = [comment_json(reply, comment) for reply in comment.children[:PREVIEWED_REPLIES]]
    return shape | {"total_number": len(comment.children), "comments": preview, "max_id": 0}


def markup(text: str) -> str:
    escaped = html.escape(text, quote=False).replace("\n", "<br/>")
    escaped = re.sub(r"\[\w{1,8}\]", r'<img src="/face.png" title="\g<0>" alt="\g<0>" />', escaped)
    return re.sub(r"#[^#<]+#", lambda m: f'<a href="/weibo?q={quote(m[0])}">{m[0]}</a>', escaped)


def _entry_json(entry: Entry, text: str) -> dict[str, Any]:
    moment = datetime.fromtimestamp(entry.time, BEIJING)
    weekday, day, month, year, clock, zone = format_datetime(moment).replace(",", "").split()
    return {
        "id": entry.id,
        "idstr": str(entry.id),
        "mid": str(entry.id),
        "created_at": f"{weekday} {month} {day} {clock} {zone} {year}",
        "text": markup(text),
        "text_raw": text,
        "user": {"id": entry.author, "idstr": str(entry.author), "screen_name": _name(entry)},
    }


def _page(feed: str) -> str:
    uid, name = OWN_ACCOUNT
    return (
        '<!DOCTYPE html><html><head><meta charset="utf-8"><title>微博搜索</title>'
        f"<script>var $CONFIG = {{}}; $CONFIG['uid'] = '{uid}'; $CONFIG['nick'] = '{name}';"
        f'</script></head><body><a href="//weibo.com/u/{uid}">{name}</a>'
        f'<div id="pl_feedlist_index">{feed}</div><div class="card-wrap">热搜榜</div></body></html>'
    )


def _card(post: Entry, now: int) -> str:
    original = ""
    if post.original:
        original = (
            f'<div class="card-comment">{_author(post.original)}{_texts(post.original)}'
            f"{_from(post.original, now, 'p')}{_counts(post.original)}</div>"
        )
    return (
        f'<div class="card-wrap" action-type="feed_list_item" mid="{post.id}"><div class="card">'
        f'<div class="content">{_author(post)}{_from(post, now, "div")}{_texts(post)}{original}'
        f'</div><div class="card-act">{_counts(post)}</div></div></div>'
    )


def _name(entry: Entry) -> str:
    return f"乘客{entry.author % 1000:03}"


def _author(post: Entry) -> str:
    name = _name(post)
    return f'<a href="//weibo.com/{post.author}?from=s" class="name" nick-name="{name}">{name}</a>'


def _from(post: Entry, now: int, tag: str) -> str:
    link = f"//weibo.com/{post.author}/{bid_of(str(post.id))}?from=s"
    return (
        f'<{tag} class="from"><a href="{link}">\n  {_spelled(post.time, now)}\n  </a>'
        f'&nbsp;来自 <a href="//app.weibo.com/t/feed/1">手机 12</a></{tag}>'
    )


def _spelled(moment: int, now: int) -> str:
    then, today = (datetime.fromtimestamp(t, BEIJING) for t in (moment, now))
    age = now - moment
    if age < MINUTE:
        return f"{age}秒前" if age > 10 else "刚刚"
    if age < HOUR:
        return f"{age // MINUTE}分钟前"
    if then.date() == today.date():
        return f"今天{then:%H:%M}"
    year = "" if then.year == today.year else f"{then.year}年"
    return f"{year}{then.month:02}月{then.day:02}日 {then:%H:%M}"


def _texts(post: Entry) -> str:
    opening = '<p class="txt" node-type="feed_list_content'
    if len(post.text) <= CUT_AT:
        return f'{opening}">\n  {markup(post.text)} \u200b</p>'
    return (
        f'{opening}">{markup(post.text[:CUT_AT])} '
        '<a action-type="fl_unfold">展开<i class="wbicon">c</i></a></p>'
        f'{opening}_full" style="display: none">{markup(post.text)} '
        '<a action-type="fl_fold">收起<i class="wbicon">d</i></a></p>'
    )


def _counts(post: Entry) -> str:
    def shown(number: int, name: str) -> str:
        if number >= 10_000:
            return "100万+" if number >= 1_000_000 else f"{number / 10_000:.1f}万"
        return str(number or name)

    return (
        f'<ul><li><a action-type="feed_list_forward"> {shown(post.likes // 3, "转发")}</a></li>'
        f'<li><a action-type="feed_list_comment"> {shown(post.comment_count(), "评论")}</a></li>'
        f'<li><a action-type="feed_list_like" action-data="mid={post.id}">'
        f'<span class="woo-like-count">{shown(post.likes, "赞")}</span></a></li></ul>'
    )
