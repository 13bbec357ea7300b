import random

from samples import make_rows, store_texts, write_csv

import weibo_mood
from weibo_mood.keys import text_key
from weibo_mood.stages.registry.versions import Registry


def test_with_no_gpu_the_starter_is_fine_tuned_and_is_the_champion_to_beat(cli, tmp_path):
    # Moods that follow a private code, so that only a model trained here can know them.
    code = dict(zip("甲乙丙丁戊己", weibo_mood.load("starter").labels, strict=True))
    marks = random.Random(0).choices(list(code), k=800)
    rows = [
        (f"{mark * 3}{text[:7]}{n}", code[mark])
        for n, (mark, (text, _)) in enumerate(zip(marks, make_rows(800), strict=True))
    ]
    done = cli("run", write_csv(tmp_path / "six.csv", rows), "--set=epochs=2", "--json")
    assert "--variant bert-textcnn" in done.err
    models = {model["variant"]: model for model in done.json["models"]}
    assert list(models) == ["tfidf-linear", "student", "starter"]
    assert models["student"]["test"]["macro_f1"] > 0.9 > models["starter"]["test"]["macro_f1"]
    first, second = cli("models", "log", "--json").json
    assert (first["version"], second["previous"]) == (3, 3)
    assert "it is better" in second["reason"]
    assert cli("models", "rollback").status == 0
    assert cli("predict", "今天太开心了", "--json").json[0]["mood"] == "happy"
    assert "--encoder starter" in cli("models", "retrain", "3").err


def test_distill_registers_a_student_that_learnt_the_unlabelled_texts(cli, workspace, tmp_path):
    rows = make_rows(900)
    cli("import", write_csv(tmp_path / "moods.csv", rows[:300]))
    store_texts(workspace, [text for text, _ in rows[300:]])
    assert cli("train", "--variant", "tfidf-linear").status == 0
    refused = cli("distill")
    assert refused.status == 2 and "--teacher" in refused.err

    distill = ["distill", "--teacher", "1", "--set=epochs=1", "--set=batch_size=32", "--json"]
    student = cli(*distill).json["models"][1]
    assert student["variant"] == "student" and student["test"]["macro_f1"] > 0.9
    scorer = weibo_mood.load("2", home=workspace.home)
    assert scorer.info.variant.teacher == "weibo-mood-moods/1"
    texts = cli("sql", "SELECT text, split FROM texts", "--json").json
    learnt = set(scorer.learnt_keys.tolist())
    assert {row["split"] for row in texts if text_key(row["text"]) not in learnt} == {"dev", "test"}
    assert not any(text_key(row["text"]) in learnt for row in texts if row["split"] == "test")
    assert not cli(*distill).json["models"][1]["newly_trained"]

    assert cli("models", "promote", "2").status == 0
    registry = Registry(workspace)  # As if the teacher had never been the champion.
    registry.client.delete_model_version_tag("weibo-mood-moods", "1", "had_alias")
    registry.tag(registry.resolve("1", "moods"), verdict="runner-up")
    assert cli("prune", "--days", "0").status == 0
    assert registry.resolve("1", "moods").tags["variant"] == "tfidf-linear"
