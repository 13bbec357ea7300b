import pytest

from weibo_mood.stages.report.words import (
    Passage,
    Vocabulary,
    distinctive_words,
    read_words,
    typical_texts,
)
from weibo_mood.text_settings import TextSettings


def passages(*groups):
    texts = [text for text, copies in groups for _ in range(copies)]
    return [Passage(n, 0.9, 20, frozenset(text.split())) for n, text in enumerate(texts)]


def test_words_keep_emoticons_and_lose_stop_words_numbers_and_punctuation():
    words = Vocabulary(TextSettings()).words("我们的地铁2025又停运了!!![怒][怒] wifi")
    assert words == {"地铁", "停运", "[怒]", "wifi"}


def test_a_users_words_are_matched_after_cleaning():
    vocabulary = Vocabulary(TextSettings(), ["江灣東湖線", "累"], ["地鐵", "[怒]"])
    assert vocabulary.words("地铁江湾东湖线，累[怒]") == {"江湾东湖线", "累"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_dictionary_is_read_as_notepad_saves_it(tmp_path, encoding):
    (tmp_path / "words.txt").write_bytes("绝绝子 10 n\r\n\r\n共享单车\r\n".encode(encoding))
    assert read_words(tmp_path / "words.txt") == ["绝绝子", "共享单车"]


def test_a_word_stands_out_by_being_rare_elsewhere_not_by_being_common():
    angry = passages(("metro refund", 30), ("metro late", 60), ("metro typo", 2), ("metro", 8))
    happy = passages(("metro late", 55), ("metro clean", 45))
    found = distinctive_words({"angry": angry, "happy": happy})
    assert [(w.word, w.share, w.elsewhere) for w in found["angry"]] == [("refund", 0.3, 0)]
    assert [word.word for word in found["happy"]] == ["clean"]
    assert distinctive_words({"angry": angry}) == {"angry": []}


def test_typical_texts_show_different_words():
    angry = passages(("plain", 20), ("refund a", 40), ("late b", 30))
    words = distinctive_words({"angry": angry, "happy": passages(("plain", 90))})["angry"]
    chosen = [angry[number].words for number in typical_texts(angry, words, 2)]
    assert chosen == [{"refund", "a"}, {"late", "b"}]
