import tomllib
from importlib.resources import files
from string import Formatter

from weibo_mood.stages.report.moods import mood_colours, mood_names


def test_both_languages_say_the_same_things():
    phrases = tomllib.loads(
        files("weibo_mood.stages.report").joinpath("phrases.toml").read_text("utf-8")
    )

    def blanks(language):
        named = {k: {part[1] or "t" for part in Formatter().parse(v)} for k, v in language.items()}
        return {
            k: {n for n in v if n.split(".")[0] not in ("t", "month")} for k, v in named.items()
        }

    assert blanks(phrases["zh"]) == blanks(phrases["en"])


def test_a_mood_keeps_its_colour_in_any_label_set_and_shares_it_with_no_other():
    assert mood_colours(["angry", "sad"]) == mood_colours(["0", "sadness", "愤怒"])[:0:-1]
    labels = ["joy", "happy", "low", "sad", "positive", *"1234567"]
    assert len(set(mood_colours(labels))) == len(labels)


def test_only_known_labels_are_translated():
    assert mood_names(["angry", "喜悦", "2", "物流"], "zh") == ["愤怒", "喜悦", "2", "物流"]
    assert mood_names(["anger", "喜悦", "物流"], "en") == ["anger", "happy", "物流"]
    assert mood_names(["joy", "happy"], "zh") == ["joy", "happy"]
