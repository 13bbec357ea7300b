import pytest
from labels.helpers import MOODS, add
from samples import make_rows, write_csv

from weibo_mood.stages.ingest.importer import import_files
from weibo_mood.stages.labels.desk import Desk
from weibo_mood.stages.labels.scheme import Request


@pytest.fixture
def texts(workspace):
    """300 crawled texts with no labels."""
    rows = [text for text, _ in make_rows(300, seed=1)]
    add(workspace, rows)
    return rows


@pytest.fixture
def desk(workspace, texts):
    return Desk(workspace, Request(MOODS, "moods"))


@pytest.fixture
def spoilt(workspace, tmp_path):
    """Imports 400 labelled rows, every 16th wrongly. Gives the true labels of those."""
    rows = make_rows(400, seed=2)
    wrong = dict(rows[::16])
    given = [(text, MOODS[MOODS.index(label) - (text in wrong)]) for text, label in rows]
    import_files(workspace, [write_csv(tmp_path / "moods.csv", given)])
    return wrong
