from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from weibo_mood import weibo_ids as ids
from weibo_mood.crawlers import spans, times
from weibo_mood.crawlers.records import count, text_of_markup
from weibo_mood.crawlers.stand_in_pages import markup
from weibo_mood.errors import InputError


def at(spelled):
    return int(datetime.fromisoformat(spelled + "+08:00").timestamp())


NOW = at("2026-01-02 10:16:30")


@pytest.mark.parametrize(
    ("bid", "mid"), [("z0JH2lOMb", "3501756485200075"), ("NcjZQgMIW", "4929368064000546")]
)
def test_known_ids_convert_both_ways(bid, mid):
    assert (ids.mid_of(bid), ids.bid_of(mid)) == (mid, bid)


@given(st.integers(10**15, 6 * 10**15))
def test_any_mid_survives_every_form_of_link(number):
    mid = str(number)
    bid = ids.bid_of(mid)
    forms = [
        f" {mid} ",
        bid,
        ids.link_to(mid),
        f"https://weibo.com/123456/{bid}?refer_flag=1#comment",
        f"weibo.com/123456/{mid}/",
        f"https://m.weibo.cn/detail/{mid}",
        f"http://m.weibo.cn/status/{mid}?",
        f"看看这条 https://www.weibo.com/123456/{bid}，很有意思",
    ]
    assert {ids.post_id(form) for form in forms} == {mid}


@pytest.mark.parametrize(
    "given", ["", "4.92937E+15", "https://weibo.com/u/1234567890", "http://t.cn/A6abc", "地铁"]
)
def test_what_is_no_post_is_refused(given):
    with pytest.raises(InputError, match="is not a post"):
        ids.post_id(given)


def test_accounts_are_named_by_number():
    forms = ["1234567", "https://weibo.com/u/1234567?tab=home", "m.weibo.cn/profile/1234567"]
    assert {ids.user_id(form) for form in forms} == {"1234567"}
    with pytest.raises(InputError, match="screen name"):
        ids.user_id("https://weibo.com/n/某人")


@pytest.mark.parametrize(
    ("spelled", "moment"),
    [
        ("刚刚", "2026-01-02 10:16:30"),
        ("20秒前", "2026-01-02 10:16:10"),
        ("52分钟前 转赞人数超过100", "2026-01-02 09:24:30"),
        ("11小时前", "2026-01-01 23:16:30"),
        ("今天09:01", "2026-01-02 09:01"),
        ("今天 9:01", "2026-01-02 09:01"),
        ("昨天 18:12", "2026-01-01 18:12"),
        ("01月01日 23:59", "2026-01-01 23:59"),
        ("12-31 23:59", "2025-12-31 23:59"),
        ("12-16", "2025-12-16 00:00"),
        ("2023年07月31日 23:59", "2023-07-31 23:59"),
    ],
)
def test_page_times(spelled, moment):
    assert times.page_time(spelled, NOW)[0] == at(moment)


def test_json_time():
    assert times.json_time("Wed Apr 08 09:23:24 +0800 2026") == at("2026-04-08 09:23:24")


@pytest.mark.parametrize(
    ("option", "spelled", "moment"),
    [
        ("--since", "2025-05-01", "2025-05-01 00:00"),
        ("--until", "2025-05-01", "2025-05-02 00:00"),
        ("--until", "2025/5/1", "2025-05-02 00:00"),
        ("--until", "2025年5月1日 9:30", "2025-05-01 09:30"),
        ("--until", "2025-05-01T00:00:00Z", "2025-05-01 08:00"),
        ("--since", "12h", "2026-01-01 22:16:30"),
    ],
)
def test_times_that_users_give(option, spelled, moment):
    assert times.given_time(spelled, option, NOW) == at(moment)


@pytest.mark.parametrize("spelled", ["05/01/2025", "2025-02-30", "yesterday", "2025-05"])
def test_unclear_times_are_refused(spelled):
    with pytest.raises(InputError, match="is not a time"):
        times.given_time(spelled, "--since", NOW)


def test_counts():
    shown = [7, " 12", "1,234", "115.6万", "100万+", "1.1亿", "转发", "赞", None]
    assert list(map(count, shown)) == [7, 12, 1234, 1156000, 10**6, 110_000_000, 0, 0, None]


def test_markup_keeps_the_mood_and_drops_the_controls():
    shown = (
        '<a href=/n/甲>@甲</a> 好<em class="s-color-red">挤</em><img alt=[泪] src=a><img src=b>'
        '<br />1&lt;2\u200b <a><i class="wbicon">2</i>西站</a>'
        '<span class="expand">展开</span>\ud83d'
    )
    assert text_of_markup(shown) == "@甲 好挤[泪]\n1<2 西站"


@given(st.text("好ab<>&;#[]泪😭\n \"'", min_size=1))
def test_any_text_survives_markup(text):
    assert text_of_markup(markup(f"始{text}终")) == f"始{text}终"


SPANS = st.tuples(st.integers(0, 40), st.integers(0, 40))


@given(SPANS, st.lists(SPANS))
def test_subtracting_spans_leaves_exactly_the_uncovered_times(span, covered):
    left = [moment for part in spans.subtract(span, covered) for moment in range(*part)]
    assert left == [t for t in range(*span) if not any(a <= t < b for a, b in covered)]
