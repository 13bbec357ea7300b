import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from labels.helpers import MOODS, add, by_people, query
from samples import make_rows, write_csv

from weibo_mood.errors import InputError
from weibo_mood.stages.backlog import score_backlog
from weibo_mood.stages.labels import lookahead
from weibo_mood.stages.labels.desk import Desk
from weibo_mood.stages.labels.doubts import doubtful
from weibo_mood.stages.labels.likeness import first_unlike
from weibo_mood.stages.labels.scheme import Request, settle_scheme
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.warehouse import labelling


def splits(workspace):
    return dict(query(workspace, "SELECT text_id, split FROM texts"))


def answer(desk, items, label, queue="new", token="one"):
    labels = {item.text_id: label for item in items}
    return labelling.add_labels(desk.warehouse, desk.scheme.label_set, labels, queue, token)


def test_least_sure_train_texts_come_first(workspace, texts, baseline_folder):
    torn = [
        "太开心了，好难过",
        "真高兴，气死了",
        "好幸福，真可恶",
        "想哭，太愤怒",
        "很伤感，火冒三丈",
    ]
    add(workspace, torn, start=1000)
    desk = Desk(workspace, Request(model=str(baseline_folder)))
    lookahead.score_sample(desk, 60)
    train = [text for (text,) in query(workspace, "SELECT text FROM texts WHERE split = 'train'")]
    ranked = desk.scorer.probabilities(train)
    ranked.sort()
    least_sure = [train[place] for place in (ranked[:, -1] - ranked[:, -2]).argsort()[:2]]
    assert set(least_sure) < set(torn)
    assert {item.text for item in desk.offer("new", 2)} == set(least_sure)


def test_dev_and_test_are_the_same_with_any_model_and_show_no_guess(
    workspace, desk, baseline_folder
):
    advised = Desk(workspace, Request(model=str(baseline_folder)))
    score_backlog(advised.warehouse, advised.scorer)
    split = splits(workspace)
    offers = [each.offer("new", 40) for each in (desk, advised)]
    held_out = [{item.text_id for item in o if split[item.text_id] != "train"} for o in offers]
    assert held_out[0] == held_out[1]
    assert sorted(split[text_id] for text_id in held_out[0]) == ["dev"] * 4 + ["test"] * 4
    for item in offers[1]:
        blind = item.text_id in held_out[1]
        assert (item.guess is None, item.probabilities is None) == (blind, blind)


def test_every_readable_text_is_offered_once_and_each_label_is_used(workspace, texts):
    add(workspace, [f"@某人 {text}" for text in texts[:100]], start=1000)
    add(workspace, [*texts[:50], "http://t.cn/abc", " "], dataset="other")
    desk, offered = Desk(workspace, Request(MOODS)), []
    while items := desk.offer("new", 70):
        offered += [item.text.removeprefix("@某人 ") for item in items]
        answer(desk, items, "sad", token=str(len(offered)))
    assert sorted(offered) == sorted(texts)
    assert query(workspace, "SELECT count(*), count(dropped) FROM examples") == [(300, 0)]


def test_seen_texts_and_other_data_sets_are_left_out(workspace, texts):
    add(workspace, ["另一个话题", "还有一条<br/>微博"], dataset="other")
    desk = Desk(workspace, Request(MOODS, datasets=["other"]))
    first, second = desk.offer("new", 20)
    assert {first.text, second.text} == {"另一个话题", "还有一条 微博"}
    assert desk.offer("new", 20, [first.text_id]) == [second]


def test_a_template_is_offered_once_while_other_texts_remain():
    spam = [f"恭喜你获得第{n}个红包，快来领取你的新年好运吧" for n in range(30)]
    others = ["地铁又晚点了", "今天的晚霞真好看"]
    assert first_unlike([*spam, *others], [], 3) == [0, 30, 31]
    assert first_unlike([*spam[1:], *others], spam[:1], 3) == [29, 30, 0]


@given(st.lists(st.text(min_size=1)), st.lists(st.text(min_size=1)), st.integers(0, 9))
def test_variety_never_loses_or_repeats_a_text(texts, earlier, count):
    places = first_unlike(texts, earlier, count)
    assert len(set(places)) == len(places) == min(count, len(texts))


def test_review_finds_the_wrong_train_labels_and_never_touches_dev_or_test(workspace, spoilt):
    split = dict(query(workspace, "SELECT text, split FROM texts"))
    assert {split[text] for text in spoilt} > {"train"}
    items = Desk(workspace, Request()).offer("review", 100)
    assert {item.text: item.guess for item in items} == {
        text: label for text, label in spoilt.items() if split[text] == "train"
    }


def test_a_kept_label_is_not_doubted_again_until_that_is_undone(workspace, spoilt):
    desk = Desk(workspace, Request())
    first = desk.offer("review", 1)[0]
    answer(desk, [first], first.current, "review")
    assert first not in desk.offer("review", 100) + Desk(workspace, Request()).offer("review", 100)
    labelling.take_back(desk.warehouse, "review", "one")
    assert desk.offer("review", 1) == [first]


@pytest.mark.parametrize("count", [0, 1, 2, 5])
def test_too_few_labels_raise_no_error(count):
    rows = make_rows(count)
    found = doubtful([text for text, _ in rows], [label for _, label in rows])
    assert all(guess != rows[place][1] for place, guess in found)


def test_undo_leaves_the_files_of_a_running_reader(workspace, desk):
    items = desk.offer("new", 2)
    answer(desk, items, "sad")
    with desk.warehouse.connect() as reader:
        labelling.take_back(desk.warehouse, "new", "one")
        assert reader.execute("SELECT label FROM labels").fetchall() == [("sad",), ("sad",)]
    assert by_people(workspace) == []


def test_texts_are_offered_while_the_model_is_still_scoring(workspace, texts, baseline_folder):
    desk, scoring = Desk(workspace, Request(model=str(baseline_folder))), threading.Event()

    def endless(texts, advance):
        scoring.set()
        while not threading.Event().wait(0.01):
            advance(0)

    desk.scorer.probabilities = endless
    with lookahead.scoring_ahead(desk):
        assert scoring.wait(30)
        assert len(desk.offer("new", 20)) == 20


def test_a_sample_is_stored_as_the_backlog_stores_it(workspace, texts, baseline_folder):
    desk = Desk(workspace, Request(model=str(baseline_folder)))
    lookahead.score_sample(desk, 60)
    sampled = query(workspace, "FROM predictions")
    with desk.warehouse.transaction() as transaction:
        transaction.clear("predictions")
    score_backlog(desk.warehouse, desk.scorer)
    whole = query(workspace, "FROM predictions")
    assert len(sampled) > 200
    assert all(row in whole for row in sampled)


def test_classes_and_their_keys_are_remembered(workspace, texts):
    first = settle_scheme(workspace, Request(["正面", " 中性", "负面"]))
    assert (first.label_set, first.classes) == ("topic", ["正面", "中性", "负面"])
    assert settle_scheme(workspace, Request()) == first


def test_named_classes_join_an_equal_set_only(workspace, spoilt):
    assert settle_scheme(workspace, Request(["Sad", "happy", "angry"])).label_set == "moods"
    assert settle_scheme(workspace, Request(["sad", "happy"])).label_set == "moods-2"
    assert settle_scheme(workspace, Request(["positive", "negative"])).label_set == "polarity"
    assert settle_scheme(workspace, Request(label_set="moods")).classes == ["sad", "happy", "angry"]
    assert len(settle_scheme(workspace, Request(label_set="six-moods")).classes) == 6


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (Request(), "--labels"),
        (Request(["好"]), "different classes"),
        (Request(["a", "A"]), "different classes"),
        (Request(["a", "N/A"]), "can't be called"),
        (Request(label_set="mine"), "fewer than two classes"),
        (Request(MOODS, "a/b"), "can't be called"),
        (Request(MOODS, datasets=["topik"]), "Choose among: topic"),
    ],
)
def test_a_bad_request_names_the_remedy(workspace, texts, asked, message):
    with pytest.raises(InputError, match=message):
        settle_scheme(workspace, asked)


def test_a_model_of_another_label_set_is_refused(workspace, texts, baseline_folder):
    with pytest.raises(InputError, match="knows the label set moods"):
        Desk(workspace, Request(label_set="polarity", model=str(baseline_folder)))


def test_a_models_own_labels_leave_a_text_to_label(workspace, cli, tmp_path):
    header = ("text", "mood", "confidence", "p_happy", "p_sad")
    cli("import", write_csv(tmp_path / "scored.csv", [("下雨了", "sad", 0.6, 0.4, 0.6)], header))
    [item] = Desk(workspace, Request(["happy", "sad"])).offer("new", 5)
    assert item.text == "下雨了"


def test_a_champion_and_texts_that_arrive_during_a_sitting_are_taken_up(
    workspace, desk, baseline_folder, monkeypatch
):
    add(workspace, [f"后来的第{n}条" for n in range(9)], start=1000, dataset="later")
    monkeypatch.setattr("weibo_mood.load", lambda *_, **__: Scorer(baseline_folder, "moods/2"))
    monkeypatch.setattr(lookahead, "_SECONDS_BETWEEN_REFRESHES", 0.01)
    scored = "SELECT DISTINCT model FROM predictions JOIN texts USING (text_id) WHERE dataset = ?"
    deadline = time.monotonic() + 60
    with lookahead.scoring_ahead(desk):
        while not query(workspace, scored, "later") and time.monotonic() < deadline:
            time.sleep(0.05)
    assert query(workspace, scored, "later") == [("moods/2",)]
