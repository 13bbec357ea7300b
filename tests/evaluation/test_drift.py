from datetime import UTC, datetime, timedelta

from samples import make_rows, store_texts

from weibo_mood.stages.backlog import clean_backlog
from weibo_mood.stages.evaluation.drift import measure_drift
from weibo_mood.text_settings import TextSettings
from weibo_mood.warehouse.store import Warehouse

START = datetime(2026, 3, 1, tzinfo=UTC)


def drift_after(workspace, day, texts):
    warehouse = Warehouse(workspace)
    store_texts(workspace, texts, time=START + timedelta(days=day, minutes=day))
    clean_backlog(warehouse, TextSettings())
    return measure_drift(warehouse, "topic", 0.8)


def test_a_new_subject_is_drift_and_more_of_the_same_is_not(workspace):
    texts = [text for text, _ in make_rows(600)]
    assert drift_after(workspace, 0, texts[:150]).auc is None
    steady = drift_after(workspace, 1, texts[150:300])
    assert not steady.drifted and abs(steady.auc - 0.5) < 0.15
    assert not drift_after(workspace, 2, [*texts[300:450], *["转发抽奖送手机"] * 500]).drifted
    assert drift_after(workspace, 3, [f"暴雪封路，{text}" for text in texts[450:]]).drifted
