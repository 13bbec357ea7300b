from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from studies.public_sets import numbered, write_set

from weibo_mood.errors import InputError
from weibo_mood.stages.models.variants import BERT_CHINESE
from weibo_mood.stages.studies import splits
from weibo_mood.stages.studies.data import examples_of, unlabelled_of
from weibo_mood.stages.studies.design import built_in_studies, load_study
from weibo_mood.stages.studies.estimate import Estimator
from weibo_mood.stages.studies.options import Options
from weibo_mood.stages.studies.plans import plan_study
from weibo_mood.stages.studies.trials import Trials
from weibo_mood.stages.training.public_files import keys_of

SMALL = """
[data.mr]
files = ["mr/all"]
[arms]
bert = {}
"""


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    folder = tmp_path_factory.mktemp("public")
    emotions = ("like", "happiness", "anger", "disgust", "sadness", "fear", "surprise", "none")
    for name in (
        "nlpcc2013/train",
        *(f"nlpcc2014-emotion/sentences/{s}" for s in ("train", "test")),
    ):
        write_set(
            folder, name, numbered(dict.fromkeys(emotions, 40), f"这是{len(name)}的第{{}}句话")
        )
    moods = numbered({"joy": 200, "anger": 50, "disgust": 100, "low": 100})
    write_set(folder, "four-moods/all", [*moods, ("长" * 61, "joy")])
    for name in ("imdb/train", "imdb/test", "mr/all", "sentiment140/all"):
        rows = numbered({"negative": 50, "positive": 50}, f"this is review {{}} of the {name} set")
        write_set(folder, name, rows)
    reviews = numbered({"negative": 20, "neutral": 20, "positive": 60}, "the coat {} fits me well")
    write_set(folder, "amazon-clothing/all", reviews)
    return folder


@pytest.fixture
def plan(workspace, public, tmp_path):
    def make(source, **options):
        if "\n" in source:
            (tmp_path / "mine.toml").write_text(source, encoding="utf-8")
            source = str(tmp_path / "mine.toml")
        return plan_study(workspace, source, Options(**{"data": str(public), **options}))

    return make


def examples(planned):
    return examples_of(planned.blocks[0].rows[0].first.portion)


@pytest.mark.parametrize("name", ["bert-bilstm-attention", "bert-textcnn", "fgntune", "roberta"])
def test_every_arm_of_a_paper_plans_and_every_claim_has_its_rows(plan, name):
    assert name in built_in_studies()
    planned = plan(name, seeds=1)
    assert {row.place["arm"] for row in planned.rows()} == set(planned.study.arms)
    assert len({len(row.tries) for row in planned.rows()}) == 1  # Tuned alike.
    for block in planned.blocks:
        assert len({row.first.id for row in block.rows}) > 1
    for claim in planned.study.claims:
        for block in (block for block in planned.blocks if block.table_name in claim.tables):
            better = [row for row in block.rows if claim.better.items() <= row.place.items()]
            assert better and all(
                block.partner(row, claim.worse).first.id != row.first.id for row in better
            )
    english = name in ("fgntune", "bert-bilstm-attention")
    bert = {row.first.variant.encoder for row in planned.rows() if row.place["arm"] == "bert"}
    assert bert == {f"google-bert/bert-base-{'uncased' if english else 'chinese'}"}


def test_the_four_moods_are_short_and_train_is_balanced(plan):
    found = examples(plan("bert-textcnn", only=["four-moods", "bert"], seeds=1))
    assert set(Counter(found.train.labels).values()) == {35}
    assert Counter(found.test.labels) == {"joy": 40, "anger": 10, "disgust": 20, "low": 20}
    assert max(map(len, found.train.texts + found.dev.texts + found.test.texts)) <= 60


def test_sweeps_share_their_runs(plan, workspace):
    planned = plan("fgntune", only=["mr", "bert"], seeds=2)
    assert [block.table_name for block in planned.blocks] == [
        "models",
        "lambda",
        "hurst",
        "controls",
    ]
    # No noise, five lambdas, four more exponents and two controls.
    assert len(Trials(workspace).all_runs(planned)) == 2 * (1 + 5 + 4 + 2)


def test_set_replaces_an_axis_and_only_keeps_the_baseline(plan):
    only = ["depths", "bert-gru", "noise=fgn"]
    [block] = plan("fgntune", only=only, changes={"depth": "2"}, seeds=1).blocks
    assert [row.name for row in block.rows] == ["bert-gru noise=none", "bert-gru noise=fgn"]
    assert {row.first.variant.recipe.depth for row in block.rows} == {2}


def test_an_ensemble_is_expected_to_take_as_long_as_its_members(plan, workspace):
    one, three = (next(plan(SMALL, changes={"seeds": n}).rows()).first for n in "13")
    estimator = Estimator(Trials(workspace))
    assert estimator.seconds(three) == pytest.approx(3 * estimator.seconds(one))


def test_the_workspace_settings_do_not_change_a_study(plan, workspace, monkeypatch):
    before = plan(SMALL).blocks[0].rows[0].first.id
    workspace.home.mkdir(exist_ok=True)
    workspace.settings_file.write_text("[train]\nepochs = 9", encoding="utf-8")
    monkeypatch.setenv("WEIBO_MOOD_ENCODER", "someone/else")
    assert plan(SMALL).blocks[0].rows[0].first.id == before


@pytest.mark.parametrize("folds", [None, 3])
@pytest.mark.parametrize("published", ["", 'test_files = ["test"]'])
def test_no_text_is_in_two_splits(plan, tmp_path, folds, published):
    rows = numbered({"good": 40, "bad": 40})
    copies = [(f"@某人 {text} http://t.cn/x", "good") for text, _ in rows]
    write_set(tmp_path, "all", [*rows, *copies, *rows[:9]])
    write_set(tmp_path, "test", rows[::5])
    write_set(tmp_path, "pool", [(text, "") for text in ("别的话", copies[5][0], f" {rows[7][0]}")])
    source = f'[data.d]\nfiles = ["all"]\nunlabelled = ["pool"]\n{published}\n[arms.bert]'
    [runs] = plan(source, data=str(tmp_path), folds=folds).blocks[0].rows[0].tries.values()
    parts = [examples_of(run.portion) for run in runs]
    for found in parts:
        keys = [keys_of(split.texts) for split in (found.train, found.dev, found.test)]
        assert sum(map(len, keys)) == len(set().union(*keys))
        assert len(found.train.texts + found.dev.texts + found.test.texts) == 80
    assert unlabelled_of(runs[0].portion.source, 1.0) == ["别的话"]
    if folds:
        assert len({text for found in parts for text in found.test.texts}) == 80


@given(st.lists(st.integers(1, 30), min_size=1, max_size=4), st.floats(0.01, 1), st.floats(0.01, 1))
def test_a_smaller_sample_lies_within_a_larger_whatever_the_order(sizes, one, other):
    rows = numbered({str(label): size for label, size in enumerate(sizes)})
    small, large = splits.sample(rows, min(one, other)), splits.sample(rows[::-1], max(one, other))
    assert set(small) <= set(large)
    assert len({label for _, label in small}) == len(sizes)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("fgn", {}, "no study fgn.*fgntune"),
        ("a = \n", {}, "not TOML"),
        (f"sedes = 3{SMALL}", {}, "sedes: there is no such setting"),
        (f'metric = "f1"{SMALL}', {}, "those of one label"),
        (f'positive = "good"{SMALL}', {}, "no label good.*negative, positive"),
        (f"set.rate = 1{SMALL}", {}, "no setting rate"),
        (f"{SMALL}brt = {{}}", {}, "no variant brt"),
        (f'{SMALL}[tables.t]\narms = ["gpt"]', {}, "tables.t names the arm gpt"),
        (f"{SMALL}[tables.t]\nvary.share = [50]", {}, "share out of range"),
        (f'{SMALL}[[claims]]\nsays = "x"\nbetter.arm = "bert"\nworse.arm = "gpt"', {}, "arm gpt"),
        (SMALL.replace("mr/all", "gone/all"), {}, "datasets list` has gone.*your own copy"),
        (SMALL.replace("[arms]", 'labels.a = ["typo"]\n[arms]'), {}, "with the label typo"),
        (SMALL, {"scale": 2}, "--scale is 2"),
        (SMALL, {"seeds": 2, "folds": 2}, "Give one"),
        (SMALL, {"substitutes": {"gpt": "x"}}, "arm or the encoder gpt"),
        ("fgntune", {"only": ["sst"]}, r"no sst.*imdb\|sentiment140\|mr"),
        ("fgntune", {"only": ["depths", "mr"]}, "No table has all"),
        ("fgntune", {"changes": {"noise": "white"}}, "compares values of noise"),
    ],
)
def test_bad_input_is_refused(plan, source, options, message):
    with pytest.raises(InputError, match=message):
        plan(source, **options)


def test_a_file_without_labels_is_refused(plan, tmp_path):
    write_set(tmp_path, "mr/all", [])
    (tmp_path / "mr/all.csv.gz").write_bytes(b"review,stars\n")
    with pytest.raises(InputError, match="columns text and label"):
        plan(SMALL, data=str(tmp_path))


def test_a_copy_saved_by_notepad_is_the_same_study(cli, tmp_path):
    copy = tmp_path / "copy.toml"
    copy.write_text(cli("study", "roberta", "--show").out, encoding="utf-8-sig", newline="\r\n")
    assert load_study(str(copy)) == load_study("roberta")


def test_only_keeps_a_baseline_that_is_a_named_group(plan):
    [block] = plan("bert-bilstm-attention", only=["preprocessing", "steps=all"], seeds=1).blocks
    assert [row.place["steps"] for row in block.rows] == ["none", "all"]


def test_depth_for_all_rows_reaches_only_downloaded_encoders(plan):
    rows = plan("roberta", only=["models", "nlpcc2013"], changes={"depth": "4"}, seeds=1).rows()
    deep = {row.place["arm"] for row in rows if row.first.variant.recipe.depth == 4}
    assert deep == {"bert", "roberta"}


def test_two_arms_that_come_to_one_model_share_their_runs(plan):
    only, substitutes = ["models", "nlpcc2013", "roberta"], {"roberta": BERT_CHINESE}
    bert, roberta = plan("roberta", only=only, substitutes=substitutes, seeds=1).rows()
    assert bert.first.id == roberta.first.id
