import json

import pytest

from weibo_mood.crawlers import ajax
from weibo_mood.crawlers.refusals import Reply, check, data_of
from weibo_mood.crawlers.search_page import read_search_page
from weibo_mood.crawlers.trouble import Failed, Missing, Stop

# The id's time is 2024-03-05 09:30:17 in Beijing.
TIME = 1709602217
MID = str((TIME - 515483463) << 22)
WINDOW = (TIME - 3600, TIME + 3600)


def card(inside, when="2024年03月05日 09:30"):
    return f"""<div class="card-wrap" action-type="feed_list_item" mid="{MID}">
      <a class="name" href="//weibo.com/42?x" nick-name="甲">甲</a>
      <div class="from"><a href="//weibo.com/42/AAAAAAAAA"> {when} </a><a>今天08:00</a></div>
      {inside}
      <div class="card-act"><!-- <a>收藏</a> --><a action-type="feed_list_forward"> 100万+</a>
      <a action-type="feed_list_comment"><span><i></i></span> 评论</a>
      <span class="woo-like-count">3</span></div></div>"""


PLAIN = '<p node-type="feed_list_content"> 通车了 </p>'


def read(page, now=TIME + 60):
    return read_search_page(page.encode(), now, WINDOW)


def test_a_repost_takes_nothing_from_its_original():
    original = """<div class="card-comment"><a class="name" href="//weibo.com/7">乙</a>
      <p node-type="feed_list_content">旧闻</p><p node-type="feed_list_content_full">旧闻全文</p>
      <p class="from"><a>2019年01月01日 08:00</a></p><a action-type="feed_list_comment">88</a>
      <a action-type="feed_list_like" action-data="mid=4323000000000001">
      <span class="woo-like-count">99</span></a></div>"""
    [post] = read(card(PLAIN + original)).posts
    assert post[:9] == (MID, "repost", "4323000000000001", "通车了", False, TIME, 3, 10**6, 0)
    assert (post.author, post.author_name) == ("42", "甲")


def test_a_cut_text_without_its_full_form_is_flagged():
    cut = '<p node-type="feed_list_content">说来话长<a action-type="fl_unfold">展开c</a></p>'
    [post] = read(card(cut)).posts
    assert (post.text, post.partial) == ("说来话长", True)


@pytest.mark.parametrize("when", ["刚刚", "3小时前", "今天09:30", "03月05日 09:30", "某个时候"])
def test_a_time_is_right_even_if_our_clock_is_not(when):
    assert read(card(PLAIN, when), now=TIME + 500 * 86400).posts[0].time == TIME


def test_only_cards_after_the_recommendation_line_are_dropped():
    notice = '<div class="m-error">部分结果未予显示</div>'
    line = '<div class="m-error">以下是您可能感兴趣的微博</div>'
    page = read(notice + card(PLAIN) + line + card(PLAIN) * 2)
    assert (len(page.posts), page.recommended) == (1, 2)


@pytest.mark.parametrize(
    "page", ["", "<html><body><div class='card-wrap'>热搜</div></body></html>"]
)
def test_a_blank_page_is_throttling_and_not_an_empty_result(page):
    with pytest.raises(Failed, match="throttled"):
        read(page)


@pytest.mark.parametrize(
    "page", [card("<p>通车了</p>"), card(PLAIN).replace("feed_list_item", "x")]
)
def test_posts_that_cannot_be_read_are_a_changed_layout(page):
    with pytest.raises(Stop, match="layout"):
        read(page)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(302, b"", "https://passport.weibo.com/sso/signin?token=secret"), "login"),
        (Reply(302, b"", "https://login.sina.com.cn/sso/login.php"), "login"),
        (Reply(302, b"", "https://example.invalid/?q=login&secret"), "redirect"),
        (Reply(200, b"<title>Sina Visitor System</title>"), "login"),
        (Reply(200, "<title>新浪通行证</title>".encode("gbk")), "login"),
        (Reply(200, b'{"ok": -100, "url": "https://weibo.com/login.php"}'), "login"),
        (Reply(200, b'{"ok": -100, "url": "https://m.weibo.cn/captcha/show?login"}'), "captcha"),
        (Reply(432, b""), "blocked"),
        *[(Reply(status, b""), "rate limit") for status in (403, 414, 418)],
        (Reply(429, b"", retry_after="7200"), "rate limit"),
    ],
)
def test_refusals_are_told_apart(reply, cause):
    with pytest.raises(Stop) as stopped:
        check(reply)
    assert stopped.value.cause == cause
    assert "secret" not in str(stopped.value)


def test_a_post_that_quotes_a_login_page_is_no_refusal():
    assert check(Reply(200, b'{"ok": 1, "text": "<title>Sina Visitor System -100"}')) is None


@pytest.mark.parametrize("body", [b"", b"<html>Bad request</html>", b'{"ok": 0, "msg": "id"}'])
def test_a_bad_request_is_not_retried(body):
    with pytest.raises(Failed) as failed:
        check(Reply(400, body))
    assert failed.value.retries == 0


def test_a_deleted_post():
    with pytest.raises(Missing):
        data_of(b'{"ok": 0, "error_code": 20101}')


@pytest.mark.parametrize(
    "body",
    ["<html>404</html>", "[]", '{"ok": 1}', '{"ok": 1, "data": []}', '{"data": {}, "max_id": 0}'],
)
def test_comments_in_another_shape_are_never_an_empty_list(body):
    with pytest.raises(Stop, match="layout"):
        ajax.read_comments(body.encode(), MID)


def test_a_long_text_falls_back_to_its_markup():
    body = {"ok": 1, "data": {"longTextContent": '全文<br/><img alt="[心]">'}}
    assert ajax.read_long_text(json.dumps(body).encode()) == "全文\n[心]"
