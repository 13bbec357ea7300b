import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import make_rows, write_csv

from weibo_mood.stages.labels.giveaways import find_giveaway
from weibo_mood.warehouse.audit import Sampled


def noise(count, seed=0):
    """Texts whose words say nothing of their labels."""
    chance = random.Random(seed)
    labels = ["negative", "positive"]
    return [(text, chance.choice(labels)) for text, _ in make_rows(count, seed)]


def import_splits(cli, folder, **parts):
    return cli("import", *(write_csv(folder / f"{name}.csv", rows) for name, rows in parts.items()))


def test_it_counts_repeats_conflicts_leaks_and_tiny_classes(cli, tmp_path):
    rows = noise(300)
    train, dev, test = rows[:200], rows[200:250], rows[250:]
    other = {"negative": "positive", "positive": "negative"}
    extra = [
        train[0],
        (f" {train[0][0]} http://t.cn/x", other[train[0][1]]),
        test[0],
        (test[1][0], other[test[1][1]]),
        dev[0],
        ("罕见的一句", "odd"),
        ("", "negative"),
        ("", "positive"),
    ]
    said = import_splits(cli, tmp_path / "a", train=train + extra, dev=dev, test=test)
    assert "2 of test also in train (1 under another label); 1 of dev also in train." in said.err
    assert len(said.out.splitlines()) == 3
    found = cli("check", "a", "--json").json
    assert found["splits"] == {"train": 208, "dev": 50, "test": 50}
    assert (found["duplicates"], found["conflicting_texts"], found["blank"]) == (2, 2, 2)
    assert [conflict["rows"] for conflict in found["conflicts"]] == [3, 2]
    assert found["tiny_classes"] == {"odd": 1}
    assert found["missing_classes"] == {"dev": ["odd"], "test": ["odd"]}
    assert found["giveaway"] is None
    assert test[1][0] in cli("check", "a").out


def test_a_sound_set_passes_until_another_trains_on_its_test(cli, tmp_path):
    rows = noise(300)
    said = import_splits(cli, tmp_path / "a", train=rows[:100], dev=rows[100:200], test=rows[200:])
    assert said.err == "" and "Nothing to distrust" in cli("check", "a").out
    import_splits(cli, tmp_path / "b", train=rows[200:230], dev=noise(1, 7), test=[rows[0]])
    assert "30 of test also in b's train" in cli("check", "a").out


@pytest.mark.parametrize(
    ("marks", "kind"),
    [
        ({"negative": ["[泪]", "😡"], "positive": ["[哈哈]", ""]}, "emoticons"),
        ({"negative": ["#差评#"], "positive": [" @好物推荐"]}, "hashtags and @names"),
        ({"negative": [" score 1"], "positive": [" score 5"]}, "a few words"),
    ],
)
def test_tokens_that_give_the_label_away_are_reported(cli, tmp_path, marks, kind):
    chance = random.Random(0)
    rows = [(text + chance.choice(marks[label]), label) for text, label in noise(300)]
    assert f"a rule on {kind} alone" in cli("import", write_csv(tmp_path / "a.csv", rows)).err
    found = cli("check", "a", "--json").json["giveaway"]
    assert found["accuracy"] == 1 and 50 < found["held_out_rows"] < 150


def test_the_rule_is_judged_on_rows_that_it_did_not_learn_from(cli, tmp_path):
    def marked(rows, positive):
        return [(t + ("[哈哈]" if label == positive else "[泪]"), label) for t, label in rows]

    rows = noise(400)
    parts = {"train": marked(rows[:340], "positive"), "test": marked(rows[340:], "negative")}
    import_splits(cli, tmp_path / "a", **parts)
    assert cli("check", "a", "--json").json["giveaway"] is None


@given(st.integers(0, 10**6), st.integers(0, 200), st.floats(0.02, 0.5))
def test_chance_is_no_giveaway(seed, count, share):
    chance = random.Random(seed)
    rows = [
        Sampled("", [f"[{chance.randrange(12)}]"], "ab"[chance.random() < share])
        for _ in range(2 * count)
    ]
    assert find_giveaway(rows[:count], rows[count:]) is None


def test_unlabelled_texts_are_checked_only_on_request(cli, tmp_path):
    path = write_csv(tmp_path / "it's.csv", [["今天下雨"]] * 3, header=["text"])
    assert cli("import", path).err == ""
    assert cli("check", "it's", "--json").json["duplicates"] == 2
    for arguments in (["b"], ["it's", "--label-set", "polarity"]):
        refused = cli("check", *arguments)
        assert refused.status == 2 and "it's" in refused.err
