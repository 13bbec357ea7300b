from hypothesis import given
from hypothesis import strategies as st

from weibo_mood.stages.text.prepare import prepare
from weibo_mood.stages.text.truncate import truncate
from weibo_mood.text_settings import TextSettings

WORDS = ["火车站", "排队", "图书馆", "非常", "巧克力", "我", "开心"]


def test_a_long_text_keeps_its_opening_and_its_ending():
    text, cut, _ = prepare("今天" + "排队" * 400 + "气死了", TextSettings())
    assert cut
    assert text.startswith("今天排队") and text.endswith("排队气死了")
    assert 120 <= len(text.replace(" ", "")) <= 126


def test_a_text_that_fits_is_whole():
    assert prepare("好" * 126, TextSettings()) == ("好" * 126, False, None)


def test_latin_words_count_once_each():
    assert not prepare("wonderful " * 100, TextSettings()).cut


def test_one_endless_word_is_still_cut():
    assert len(truncate("a" * 500, TextSettings(max_chars=60))) == 60


@given(st.lists(st.sampled_from(WORDS), min_size=70, max_size=120), st.integers(12, 60))
def test_cuts_fall_between_words_and_within_the_budget(words, budget):
    text = "，".join(words)
    short = truncate(text, TextSettings(max_chars=budget))
    head, tail = short.split(" ")
    assert len(short) <= budget
    assert text.startswith(head) and text.endswith(tail)
    assert {*head.split("，"), *tail.split("，")} <= {*WORDS, ""}
