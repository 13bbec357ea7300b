import copy
import json
from datetime import timedelta

import pytest
from report import filling, story
from samples import examples_of

from weibo_mood.stages.evaluation.metrics import measure
from weibo_mood.stages.models.saved import SCORES
from weibo_mood.stages.models.variants import BASELINE, VARIANTS
from weibo_mood.stages.report import words
from weibo_mood.stages.report.build import write_report
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.text.words import new_segmenter
from weibo_mood.stages.training.fit import fit
from weibo_mood.workspace import Workspace


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    def trained(rows):
        folder, examples = tmp_path_factory.mktemp("model") / "model", examples_of(rows)
        fit(VARIANTS[BASELINE], examples, folder, folder.with_name("checkpoint"))
        model = Scorer(folder)
        guesses = model.moods(model.probabilities(examples.test.texts))
        scores = {"test": measure(examples.test.labels, guesses, model.labels)}
        (folder / SCORES).write_text(json.dumps(scores), encoding="utf-8")
        return Scorer(folder, "weibo-mood-moods/1")

    return trained


@pytest.fixture(scope="session")
def scorer(train):
    return train(story.training_rows())


@pytest.fixture(scope="session")
def metro(tmp_path_factory, scorer):
    """The story with a day missing and a flood, beside a steady topic. Tests only read it."""
    workspace = Workspace.at(tmp_path_factory.mktemp("metro"))
    day = [story.FIRST_DAY + timedelta(days=number) for number in range(17)]
    rows = [row for row in story.posts(scale=1.5) if not day[4] <= row["time"] < day[5]]
    flood = [
        rows[0] | {"id": f"flood-{n}", "text": f"@粉丝{n} {story.FLOOD} http://t.cn/a{n}"}
        for n in range(400)
    ]
    filling.store(workspace, rows + flood + story.posts("共享单车", 2, 0.5, steady=True))
    filling.label(workspace, rows, where="split = 'test'")
    windows = [(day[0], day[4], None), (day[4], day[5], "capped"), (day[5], day[16], None)]
    filling.record_windows(workspace, "地铁新线", windows)
    return workspace


@pytest.fixture(scope="session")
def metro_report(metro, scorer):
    figures = metro.home / "figures"
    return write_report(metro, scorer, datasets=["地铁新线"], language="en", figures=figures)


@pytest.fixture(scope="session")
def topics_report(metro, scorer):
    return write_report(metro, scorer)


@pytest.fixture(autouse=True)
def quick_segmenter(monkeypatch, _dictionary):
    """Copying jieba's dictionary takes a twentieth of the time that reading it does."""

    def copied():
        segmenter = copy.copy(_dictionary)
        segmenter.FREQ = _dictionary.FREQ.copy()
        return segmenter

    monkeypatch.setattr(words, "new_segmenter", copied)


@pytest.fixture(scope="session")
def _dictionary():
    return new_segmenter()
