"""Scoring through OpenVINO, in int8, and as an export, against torch."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from samples import LEARNS_QUICKLY, examples_of, make_rows

from weibo_mood.stages.models import compiled, saved
from weibo_mood.stages.models.recipes import Recipe
from weibo_mood.stages.models.variants import VARIANTS
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.training import compiling
from weibo_mood.stages.training.fit import fit

EXAMPLES = examples_of(make_rows(300))
TEXTS = [*EXAMPLES.test.texts, "好", "想哭", "排队" * 30 + "气死了"]


def train_as_if_large(folder, encoder):
    recipe = Recipe(**LEARNS_QUICKLY, device="cpu")
    variant = replace(VARIANTS["bert-textcnn"], encoder=str(encoder), recipe=recipe)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compiling, "is_small", lambda _: False)
        fit(variant, EXAMPLES, folder, folder.with_suffix(".pt"))
    return Scorer(folder)


def through_torch(scorer, folder):
    """As a model of format 1, which had no graph."""
    shutil.copytree(scorer.folder, folder, ignore=shutil.ignore_patterns(saved.GRAPH, saved.RANGES))
    return Scorer(folder).probabilities(TEXTS)


@pytest.fixture(scope="module")
def quantised(tmp_path_factory, tiny_encoder):
    return train_as_if_large(tmp_path_factory.mktemp("int8") / "model", tiny_encoder)


def test_int8_multiplies_integers_and_stays_near_torch(quantised, tmp_path):
    assert quantised.info.training["runtime"] == "OpenVINO, int8"
    ours = quantised.probabilities(TEXTS)
    assert 0 < np.abs(ours - through_torch(quantised, tmp_path / "m")).mean() < 0.01
    shutil.copytree(quantised.folder, tmp_path / "f", ignore=shutil.ignore_patterns(saved.RANGES))
    assert not np.array_equal(ours, Scorer(tmp_path / "f").probabilities(TEXTS))


def test_in_int8_a_text_scores_alike_in_any_batch(quantised):
    alone = np.concatenate([quantised.probabilities([text]) for text in TEXTS])
    np.testing.assert_allclose(quantised.probabilities(TEXTS), alone, atol=2e-3)


def test_int8_that_harms_dev_is_not_used(tmp_path, tiny_encoder, monkeypatch):
    def ruin(graph, weights, ranges):
        weights["encoder.words.weight"] = weights["encoder.words.weight"][::-1]

    monkeypatch.setattr(compiled, "quantise", ruin)
    scorer = train_as_if_large(tmp_path / "m", tiny_encoder)
    assert scorer.info.training["runtime"] == "OpenVINO"
    assert scorer.info.training["int8_macro_f1_lost"] > 0.003
    np.testing.assert_allclose(
        scorer.probabilities(TEXTS), through_torch(scorer, tmp_path / "t"), atol=0.02
    )


def test_a_network_that_cannot_be_traced_scores_through_torch(tmp_path, tiny_encoder, monkeypatch):
    monkeypatch.setattr(compiling, "write_scoring_graph", lambda _, path: path.write_text("no"))
    scorer = train_as_if_large(tmp_path / "m", tiny_encoder)
    assert scorer.info.training["runtime"] == "torch"
    assert scorer.moods(scorer.probabilities(["今天在地铁排队，气死了"])) == ["angry"]


@pytest.mark.parametrize("model", ["bert", "starter"])
def test_an_export_runs_without_this_package(cli, quantised, tmp_path, model):
    import weibo_mood

    name, out = quantised.folder if model == "bert" else model, tmp_path / "out"
    assert cli("models", "export", name, "--out", out).status == 0
    printed = subprocess.check_output([sys.executable, "-X", "utf8", out / "predict.py", *TEXTS])
    assert "weibo_mood" not in (out / "predict.py").read_text(encoding="utf-8")
    scorer = weibo_mood.load(name)
    rows = [[json.loads(line)[label] for label in scorer.labels] for line in printed.splitlines()]
    np.testing.assert_allclose(rows, scorer.probabilities(TEXTS), atol=0.04)
    assert "exists already" in cli("models", "export", name, "--out", out).err


def test_the_baseline_has_no_export(cli, baseline_folder, tmp_path):
    done = cli("models", "export", baseline_folder, "--out", tmp_path / "out")
    assert done.status == 2 and "mlflow models serve" in done.err
    assert not (tmp_path / "out").exists()
