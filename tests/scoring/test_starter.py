import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from samples import examples_of, make_rows, write_csv

import weibo_mood
from weibo_mood.errors import InputError, NoModelError
from weibo_mood.keys import text_key
from weibo_mood.settings import Settings
from weibo_mood.stages import starter_rules
from weibo_mood.stages.evaluation.confidence import measure_confidence
from weibo_mood.stages.models.saved import read_info, write_info
from weibo_mood.stages.models.starter import STARTER_FOLDER
from weibo_mood.stages.plan import Choice
from weibo_mood.stages.scoring.scorer import Scorer

PLAIN_CASES = {
    "今天太开心了": "happy",
    "气死我了，什么破服务": "angry",
    "好难过，眼泪止不住": "sad",
    "太可怕了，吓得我不敢睡觉": "fear",
    "天哪，居然是真的，太不可思议了": "surprise",
    "会议将于周三上午九点在三楼举行": "neutral",
}


def test_with_no_workspace_the_starter_answers_and_nothing_is_written(cli, workspace):
    done = cli("predict", *PLAIN_CASES, "--json")
    assert [row["mood"] for row in done.json] == list(PLAIN_CASES.values())
    assert "Model: starter" in done.err
    assert not workspace.home.exists()


def test_it_is_small_and_loads_without_the_heavy_libraries(tmp_path):
    assert sum(file.stat().st_size for file in STARTER_FOLDER.iterdir()) <= 20_000_000
    code = "import sys, weibo_mood; weibo_mood.load().predict('好'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert not {"torch", "transformers", "mlflow", "prefect", "pydantic"} & set(loaded)


def test_it_stands_in_for_no_other_label_set_and_no_named_model(workspace):
    for asked in ({"label_set": "four-moods"}, {"model": "champion"}):
        with pytest.raises(NoModelError):
            weibo_mood.load(home=workspace.home, **asked)


def test_polarity_adds_up_the_moods(cli, tmp_path):
    file = write_csv(tmp_path / "t.csv", [(text,) for text in [*PLAIN_CASES, "转发微博"]], ["text"])
    moods, folded = (
        cli("predict", "--file", file, "--json", *more).json
        for more in ([], ["--labels", "polarity"])
    )
    assert [row["mood"] for row in folded] == [
        "positive",
        *["negative"] * 3,
        *["neutral"] * 2,
        None,
    ]
    for six, three in zip(moods[:-1], folded, strict=False):
        assert three["p_negative"] == pytest.approx(
            six["p_angry"] + six["p_fear"] + six["p_sad"], abs=1e-5
        )


def test_evaluate_folds_the_true_labels_too(cli, tmp_path):
    file = write_csv(tmp_path / "t.csv", PLAIN_CASES.items())
    assert cli("evaluate", file, "--labels", "polarity", "--json").json["accuracy"] == 1


def test_it_is_no_default_beside_a_large_champion_or_for_rows_that_it_knows(monkeypatch, tmp_path):
    examples, champion = examples_of(make_rows(100)), tmp_path / "champion"

    def default(champion=None):
        return starter_rules.with_default_encoder(Settings(), Choice(), examples, champion).encoder

    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: False)
    assert default() == default(STARTER_FOLDER) == "starter"
    champion.mkdir()
    write_info(champion, replace(read_info(STARTER_FOLDER), training={"work_per_token": 85e6}))
    assert default(champion) is None
    for split in (examples.dev, examples.test):
        keys = np.array([*map(text_key, split.texts[:2])], np.uint64)
        monkeypatch.setattr(Scorer, "learnt_keys", keys)
        assert default() is None


def test_labels_of_unknown_polarity_are_refused():
    from weibo_mood.stages.scoring.polarity import folding

    with pytest.raises(InputError, match="Whether 3 is positive"):
        folding(["happy", "3"])


def test_below_the_least_confidence_the_mood_is_unsure(cli):
    texts = [*PLAIN_CASES, "嗯", "转发微博"]
    plain = cli("predict", *texts, "--json").json
    least = float(np.median([row["confidence"] for row in plain[:-1]])) + 1e-4
    strict = cli("predict", *texts, "--json", "--min-confidence", least).json
    expected = [
        row | {"mood": "unsure"} if row["confidence"] < least else row for row in plain[:-1]
    ]
    assert strict == [*expected, plain[-1]]
    assert 0 < sum(row["mood"] == "unsure" for row in strict) < len(texts) - 1


def test_calibration_error_and_coverage():
    probabilities = np.array([[0.85, 0.15]] * 4 + [[0.55, 0.45]] * 4 + [[np.nan] * 2] * 2)
    found = measure_confidence(list("aaaaabbbaa"), [*"a" * 8, None, None], probabilities)
    assert found["calibration_error"] == pytest.approx((0.15 + 0.3) / 2)
    points = {p["min_confidence"]: (p["coverage"], p["accuracy"]) for p in found["coverage"]}
    assert points[0] == (0.8, 0.625) and points[0.8] == (0.4, 1) and 0.9 not in points
