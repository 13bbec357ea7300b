import re

import pytest

from weibo_mood.errors import InputError
from weibo_mood.settings import Settings, load_settings
from weibo_mood.stages.plan import Choice, model_id, plan_variants


def write(workspace, text):
    workspace.home.mkdir(exist_ok=True)
    workspace.settings_file.write_text(text, encoding="utf-8-sig")


def test_flags_beat_variables_which_beat_the_file(workspace, monkeypatch):
    write(workspace, "[train]\nepochs = 3\nseed = 3\nbatch_size = 3")
    monkeypatch.setenv("WEIBO_MOOD_TRAIN__SEED", "5")
    monkeypatch.setenv("WEIBO_MOOD_TRAIN__BATCH_SIZE", "5")
    choice = Choice(changes={"batch_size": "7", "max_chars": "60"})
    baseline, variant = plan_variants(load_settings(workspace), choice)
    assert (baseline.name, variant.name) == ("tfidf-linear", "bert-textcnn")
    assert (variant.recipe.epochs, variant.recipe.seed, variant.recipe.batch_size) == (3, 5, 7)
    assert variant.text.max_chars == baseline.text.max_chars == 60


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("varaints = []", "varaints"),
        ("[text]\nmax_token = 5", "text.max_token"),
        ("[gate]\nmin_rows = 0", "gate.min_rows"),
        ('[schedule]\ncron = ["daily"]', "cron expression"),
        ('[schedule]\ntime_zone = "Beijing"', "time_zone"),
        ("[gate", "not TOML"),
    ],
)
def test_a_bad_setting_is_named(workspace, text, named):
    write(workspace, text)
    with pytest.raises(InputError, match=named):
        load_settings(workspace)


def test_init_writes_the_defaults_and_examples_that_work(cli, workspace):
    assert cli("init").status == 0
    assert load_settings(workspace) == Settings()
    template = workspace.settings_file.read_text(encoding="utf-8")
    write(workspace, re.sub(r"(?m)^# (?=\w+ = |\[\[)", "", template))
    examples = load_settings(workspace)
    assert examples.topics[0].keyword == "春运"
    for section in ("gate", "retrain", "servers", "schedule"):
        assert getattr(examples, section) == getattr(Settings(), section)
    assert cli("init").status == 2
    assert load_settings(workspace) == examples


def test_a_models_id_follows_what_decides_its_weights(tmp_path):
    def name(data="d", **changes):
        choice = Choice(encoder=str(tmp_path), changes=changes)
        return model_id(plan_variants(Settings(), choice)[1], data)

    first = name()
    assert name(checkpoint_seconds=1) == first
    others = {name(seed=1), name(max_tokens=64), name("other data")}
    (tmp_path / "model.safetensors").write_bytes(b"new weights")
    assert len({first, *others, name()}) == 5
