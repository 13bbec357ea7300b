import pytest
from hypothesis import given
from hypothesis import strategies as st

from weibo_mood.errors import InputError, WeiboMoodError
from weibo_mood.stages.text.language import is_english
from weibo_mood.stages.text.prepare import prepare
from weibo_mood.stages.text.words import split_words
from weibo_mood.text_settings import TextSettings

QUICK_STEPS = TextSettings(drop_symbols=True, fix_spelling=True, drop_stop_words=True)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["So good!", "a café, 5 stars", "12345", "😭", "不错"], True),
        (["新买的iPhone Pro Max真不错", "OK啦 http://t.cn/a/b/c/d @big_fan_of_it"], False),
        (["good", "不错"], False),
        (["123"], False),
        ([], False),
    ],
)
def test_telling_english(texts, expected):
    assert is_english(texts) is expected


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("RT @fan: I’m DONE😭 www.example.com/a", "i'm done [loudly crying face]"),
        ("Great.<br /><br />Repost &amp; enjoy", "great. repost & enjoy"),
        ("awww...so cute, write to a@b.com", "awww...so cute, write to a@b.com"),
    ],
)
def test_english_cleaning(raw, expected):
    assert prepare(raw, TextSettings(english=True)).text == expected


def test_words():
    assert split_words("don't 排队了,ok今天") == ["don't", "排队", "了", ",", "ok", "今天"]


@pytest.mark.parametrize(
    ("step", "raw", "expected"),
    [
        ("drop_symbols", "'wow' -- it isn't $5!!! 好看！", "wow it isn't 5 好看"),
        ("drop_symbols", "?!", "?!"),
        (
            "fix_spelling",
            "dont recieve teh naïve xxl4 qzqzqz",
            "don't receive teh naïve xxl4 qzqzqz",
        ),
        ("drop_stop_words", "it's the one, but i do not like it", "one, but not like"),
        ("drop_stop_words", "我觉得这个地方不好", "觉得地方不好"),
        ("drop_stop_words", "it is", "it is"),
    ],
)
def test_an_optional_step(step, raw, expected):
    assert prepare(raw, TextSettings(**{step: True})).text == expected


@given(st.lists(st.sampled_from(["the", "'", " ", "的", "_", "dont"]) | st.text(max_size=3)))
def test_no_optional_step_drops_a_text(pieces):
    raw = "".join(pieces)
    thinned = prepare(raw, QUICK_STEPS)
    assert thinned.dropped == prepare(raw, TextSettings()).dropped
    assert bool(thinned.text) != bool(thinned.dropped)


def test_core_sentences_leaves_out_the_aside():
    raw = "The boots leak! My aunt lives in Ohio. These boots are 3.5 sizes too small. Awful boots."
    try:
        text = prepare(raw, TextSettings(english=True, core_sentences=3)).text
    except WeiboMoodError:
        pytest.skip("Sentence-BERT can't be downloaded")
    assert text == "the boots leak! these boots are 3.5 sizes too small. awful boots."


def test_core_sentences_of_chinese_by_a_named_encoder(tiny_encoder):
    settings = TextSettings(core_sentences=2, sentence_encoder=str(tiny_encoder))
    assert prepare("气死了！！今天在地铁排队。气死了！！", settings).text == "气死了！！气死了！！"
    with pytest.raises(InputError, match="sentence_encoder"):
        prepare("一。二。三。", TextSettings(core_sentences=2, sentence_encoder="./absent"))
