import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from samples import LEARNS_QUICKLY, examples_of, make_rows, write_tiny_encoder

from weibo_mood.errors import InputError, WeiboMoodError
from weibo_mood.keys import text_key
from weibo_mood.stages.models import saved
from weibo_mood.stages.models.encoders import load_pretrained
from weibo_mood.stages.models.recipes import Recipe
from weibo_mood.stages.models.saved import WEIGHTS
from weibo_mood.stages.models.starter import NEW_STUDENT
from weibo_mood.stages.models.variants import BASELINE, FROM_TEXT, GPT_CHINESE, STUDENT, VARIANTS
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.training import language_model
from weibo_mood.stages.training.data import Split
from weibo_mood.stages.training.fit import fit
from weibo_mood.stages.training.task import Task

EXAMPLES = examples_of(make_rows(300))


def train(folder, encoder, name="bert-textcnn", examples=EXAMPLES, **changes):
    recipe = Recipe(**{"device": "cpu", **LEARNS_QUICKLY, **changes})
    variant = replace(VARIANTS[name], encoder=encoder and str(encoder), recipe=recipe)
    fit(variant, examples, Path(folder), Path(f"{folder}.pt"))
    return Scorer(Path(folder))


def accuracy(scorer, split):
    return np.mean(np.array(scorer.moods(scorer.probabilities(split.texts))) == split.labels)


def weights(folder):
    return (folder / WEIGHTS).read_bytes()


@pytest.mark.parametrize("name", VARIANTS)
def test_every_variant_learns_and_scores_alike_in_any_batch(
    tmp_path, tiny_encoder, monkeypatch, name
):
    monkeypatch.setattr(language_model, "_SIZE", 32)
    encoder = VARIANTS[name].encoder
    if encoder == GPT_CHINESE:
        encoder = write_tiny_encoder(tmp_path / "e", "gpt2")
    elif encoder and encoder not in FROM_TEXT:
        encoder = NEW_STUDENT if name == STUDENT else tiny_encoder
    epochs = {"bert": 8, "roberta": 8, STUDENT: 2}.get(name, 4)
    scorer = train(tmp_path / "m", encoder, name, epochs=epochs, encoder_epochs=1)
    assert scorer.info.training.get("runtime") == (encoder and "OpenVINO")
    assert accuracy(scorer, EXAMPLES.test) >= 0.9
    texts = [*EXAMPLES.test.texts[:5], "好", "排队" * 400 + "气死了"]
    alone = np.concatenate([scorer.probabilities([text]) for text in texts])
    np.testing.assert_allclose(scorer.probabilities(texts), alone, atol=2e-3)
    assert {path.suffix for path in scorer.folder.iterdir()} <= {".json", ".safetensors", ".onnx"}


@pytest.mark.parametrize("model_type", ["electra", "roberta", "gpt2"])
def test_other_architectures_train_and_compile_to_int8(tmp_path, model_type, monkeypatch):
    monkeypatch.setattr(saved, "_SMALL_WORK_PER_TOKEN", 0)
    scorer = train(tmp_path / "m", write_tiny_encoder(tmp_path / "e", model_type))
    assert scorer.info.training["runtime"] == "OpenVINO, int8"
    assert accuracy(scorer, EXAMPLES.test) >= 0.9


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_training_on_cuda(tmp_path, tiny_encoder):
    scorer = train(tmp_path / "m", tiny_encoder, device="auto")
    assert scorer.info.training["hardware"].startswith("CUDA")
    assert accuracy(scorer, EXAMPLES.test) >= 0.9


def test_the_seed_alone_decides_the_result(tmp_path, tiny_encoder):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        train(tmp_path / name, tiny_encoder, seed=seed, epochs=1)
    assert weights(tmp_path / "a") == weights(tmp_path / "b") != weights(tmp_path / "c")


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, tiny_encoder, monkeypatch):
    code = "import sys, training.test_fit as t; t.train(*sys.argv[1:], checkpoint_seconds=0)"
    checkpoint = tmp_path / "killed.pt"
    with subprocess.Popen(
        [sys.executable, "-c", code, tmp_path / "killed", tiny_encoder],
        cwd=Path(__file__).parents[1],
    ) as process:
        while not checkpoint.exists() and process.poll() is None:
            time.sleep(0.01)
        time.sleep(0.1)
        process.kill()
    stopped_at = torch.load(checkpoint)["state"]["step"]
    assert 0 < stopped_at < 60

    steps = []
    step = torch.optim.AdamW.zero_grad
    monkeypatch.setattr(torch.optim.AdamW, "zero_grad", lambda self: steps.append(step(self)))
    train(tmp_path / "killed", tiny_encoder)
    assert len(steps) == 60 - stopped_at
    assert not checkpoint.exists()
    train(tmp_path / "whole", tiny_encoder)
    assert weights(tmp_path / "killed") == weights(tmp_path / "whole")


def test_the_state_that_was_best_on_dev_is_the_one_saved(tmp_path, tiny_encoder, monkeypatch):
    seen, scores = [], iter([0.2, 0.9, 0.5])
    monkeypatch.setattr(Task, "dev_macro_f1", lambda _, logits: seen.append(logits) or next(scores))
    scorer = train(tmp_path / "m", tiny_encoder, epochs=3)
    kept = scorer.probabilities(EXAMPLES.dev.texts)
    by_epoch = [torch.tensor(logits / scorer.info.temperature).softmax(1) for logits in seen]
    assert np.argmin([np.abs(kept - epoch.numpy()).mean() for epoch in by_epoch]) == 1


def test_a_dev_split_smaller_than_a_batch_is_scored_whole(tmp_path, tiny_encoder, monkeypatch):
    seen = []
    monkeypatch.setattr(Task, "dev_macro_f1", lambda _, logits: seen.append(len(logits)) or 1.0)
    small = replace(EXAMPLES, dev=Split(EXAMPLES.dev.texts[:3], EXAMPLES.dev.labels[:3]))
    train(tmp_path / "m", tiny_encoder, examples=small, epochs=1)
    assert seen == [3]


def test_a_nan_loss_stops_training_and_saves_nothing(tmp_path, tiny_encoder):
    with pytest.raises(WeiboMoodError, match=r"collapsed.*learning_rate"):
        train(tmp_path / "m", tiny_encoder, learning_rate=1e30)
    assert not (tmp_path / "m").exists()


def test_two_classes_and_numbers_as_labels(tmp_path):
    names = {"happy": "10", "angry": "2"}
    examples = examples_of(
        [(text, names[label]) for text, label in make_rows(300) if label in names]
    )
    scorer = train(tmp_path / "m", None, BASELINE, examples)
    assert scorer.labels == ["2", "10"]
    assert accuracy(scorer, examples.test) == 1


def test_a_model_knows_the_texts_it_learnt_from(baseline_folder):
    learnt = set(Scorer(baseline_folder).learnt_keys.tolist())
    assert learnt == {text_key(text) for text in (*EXAMPLES.train.texts, *EXAMPLES.dev.texts)}


def test_a_model_from_a_later_release_is_refused(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"format": 99}), encoding="utf-8")
    with pytest.raises(InputError, match="Upgrade"):
        Scorer(tmp_path)


def test_frozen_layers_and_their_embeddings_stay_as_they_were(tmp_path, tiny_encoder):
    before = load_pretrained(str(tiny_encoder)).encoder.state_dict()
    train(tmp_path / "m", tiny_encoder, frozen_share=0.5, epochs=1)
    after = load_file(tmp_path / "m" / WEIGHTS)
    changed = {
        name for name, old in before.items() if not after[f"encoder.{name}"].equal(old.half())
    }
    assert changed == {name for name in before if name.startswith("layers.1.")}
