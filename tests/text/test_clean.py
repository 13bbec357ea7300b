import pytest
from hypothesis import given
from hypothesis import strategies as st

from weibo_mood.stages.text.prepare import EMPTY, NOTHING_LEFT, prepare
from weibo_mood.text_settings import TextSettings

DEFAULTS = TextSettings()


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("太好了！真的吗？[哈哈]#春运#", "太好了！真的吗？[哈哈]#春运#"),
        ('好困<img src="a.png" alt="[哈欠]"><br/>睡了', "好困[哈欠] 睡了"),
        ("<img alt=[泪] src=x>走了", "[泪]走了"),
        ('<a href="/x"><i class="wbicon">O</i>网页链接</a>好看', "好看"),
        ("a<b 而且 c>d <3", "a<b 而且 c>d <3"),
        ("你&amp;amp;我 &lt;书&gt; cut&copy", "你&我 <书> cut&copy"),
        ("看这个http://t.cn/A6x9太棒了", "看这个 太棒了"),
        ("https://example.com/a?b=1,好看", ",好看"),
        ("回复@小明:同意", "同意"),
        ("@小明 @Li_4 快来", "快来"),
        ("写信到 a@b.com", "写信到 a@b.com"),
        ("@小明今天真是我这辈子最开心的一天了啊啊", "@小明今天真是我这辈子最开心的一天了啊啊"),
        ("我倒觉得挺好//@甲:太离谱了//@乙:唉", "我倒觉得挺好"),
        ("#春运#是啊[泪]//@甲:太离谱了", "#春运#是啊[泪] 太离谱了"),
        ("//@甲:太离谱了//@乙:唉", "太离谱了 唉"),
        ("转发微博//@甲:太离谱了", "太离谱了"),
        ("轉發微博 //@甲：太離譜了", "太离谱了"),
        ("他也转发微博道了歉", "他也转发微博道了歉"),
        ("没想到…展开全文c", "没想到"),
        ("好长 ...全文", "好长"),
        ("全文都在骂人", "全文都在骂人"),
        ("笑死 L某某的微博视频", "笑死"),
        ("ＯＫ１２３　好", "ok123 好"),
        ("哭了😭👍🏽", "哭了[放声大哭][拇指向上]"),
        ("“好”——吧……", '"好"--吧...'),
        ("好\u200b\ue627\x00的\ud83d", "好的"),
        ("？？？", "？？？"),
    ],
)
def test_cleaning(raw, expected):
    assert prepare(raw, DEFAULTS).text == expected


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        (None, EMPTY),
        (" \n", EMPTY),
        ("http://t.cn/abc", NOTHING_LEFT),
        ("转发微博", NOTHING_LEFT),
        ("Repost", NOTHING_LEFT),
        ("@小明 网页链接", NOTHING_LEFT),
    ],
)
def test_a_dropped_text_has_a_reason(raw, reason):
    assert prepare(raw, DEFAULTS) == ("", False, reason)


def test_a_step_can_be_switched_off():
    settings = TextSettings(drop_repost_chain=False, simplify=False)
    assert prepare("說得實在太對//@甲:好", settings).text == "說得實在太對 好"


PIECES = ["<", "<img ", ">", "&", "amp;", "@", "//", "http://", "…", "全文", "😭", "\u200d", " "]


@given(st.lists(st.sampled_from(PIECES) | st.text(st.characters(), max_size=4)).map("".join))
def test_any_text_comes_out_storable_or_dropped(raw):
    prepared = prepare(raw, DEFAULTS)
    assert bool(prepared.text) != bool(prepared.dropped)
    assert prepared.text.encode().decode() == " ".join(prepared.text.split())


def test_the_real_vocabulary_has_every_token_of_a_slangy_post():
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    try:
        path = hf_hub_download("google-bert/bert-base-chinese", "tokenizer.json", etag_timeout=5)
    except OSError:
        pytest.skip("bert-base-chinese's tokenizer can't be downloaded")
    tokenizer, raw = Tokenizer.from_file(path), "OMG太可了😭“绝绝子”……"
    assert "[UNK]" in tokenizer.encode(raw).tokens
    assert "[UNK]" not in tokenizer.encode(prepare(raw, DEFAULTS).text).tokens
