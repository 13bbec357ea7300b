"""Masked words, ensembles, students, and models that start from a saved one."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from samples import LEARNS_QUICKLY, examples_of, make_rows

from weibo_mood.errors import InputError
from weibo_mood.keys import text_key
from weibo_mood.settings import Settings
from weibo_mood.stages.models.encoders import load_pretrained
from weibo_mood.stages.models.hardware import pick_hardware
from weibo_mood.stages.models.network import Network
from weibo_mood.stages.models.variants import VARIANTS
from weibo_mood.stages.plan import Choice, plan_variant
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.training.data import Split
from weibo_mood.stages.training.fit import fit
from weibo_mood.stages.training.loop import teach
from weibo_mood.stages.training.masked import MaskedWords
from weibo_mood.stages.training.teacher import ask_teacher

ROWS = make_rows(300)
EXAMPLES = examples_of(ROWS)
POOL = [text for text, _ in make_rows(700)[300:]]


def train(folder, name, encoder, examples=EXAMPLES, teacher=None, **changes):
    choice = Choice(encoder=str(encoder), changes=LEARNS_QUICKLY | changes, teacher=teacher and "t")
    variant = plan_variant(Settings(), name, choice)
    fit(variant, examples, folder, folder.with_suffix(".pt"), teacher)
    return Scorer(folder)


def accuracy(scorer, split=EXAMPLES.test):
    return np.mean(np.array(scorer.moods(scorer.probabilities(split.texts))) == split.labels)


@pytest.fixture(scope="module")
def student(tmp_path_factory, baseline_folder):
    """It has one labelled row of each class, so what it knows comes from its teacher."""
    few = {label: text for text, label in zip(*vars(EXAMPLES.train).values(), strict=True)}
    strays = [f"@某人 {EXAMPLES.test.texts[0]}", EXAMPLES.dev.texts[0]]
    examples = replace(
        EXAMPLES, train=Split(list(few.values()), list(few)), unlabelled=POOL + strays
    )
    folder = tmp_path_factory.mktemp("student") / "model"
    return train(folder, "student", "new-student", examples, Scorer(baseline_folder), epochs=2)


def test_a_student_learns_from_its_teacher_and_never_from_dev_or_test(student, baseline_folder):
    assert accuracy(student) >= 0.95
    assert student.info.training["unlabelled_rows"] == len(POOL)
    learnt = set(student.learnt_keys.tolist())
    assert learnt == {*map(text_key, POOL), *Scorer(baseline_folder).learnt_keys.tolist()}
    assert learnt.isdisjoint(map(text_key, EXAMPLES.test.texts))


def test_a_saved_model_is_an_encoder_for_other_labels(student, tmp_path):
    examples = examples_of([(text, "good" if label == "happy" else "bad") for text, label in ROWS])
    tuned = train(tmp_path / "m", "student", student.folder, examples, epochs=1)
    assert accuracy(tuned, examples.test) >= 0.95
    assert set(map(text_key, POOL)) <= set(tuned.learnt_keys.tolist())


def test_a_teacher_is_asked_about_each_text_once(baseline_folder, tmp_path, monkeypatch):
    teacher, notes = Scorer(baseline_folder), tmp_path / "notes"
    expected, asked, answer = teacher.probabilities(POOL[:20])[:, ::-1], [], teacher.probabilities
    monkeypatch.setattr(teacher, "probabilities", lambda t, a: asked.extend(t) or answer(t, a))
    ask_teacher(teacher, POOL[5:15], teacher.labels, notes)
    np.testing.assert_allclose(
        ask_teacher(teacher, POOL[:20], teacher.labels[::-1], notes), expected, atol=1e-6
    )
    assert sorted(asked) == sorted(POOL[:20])
    with pytest.raises(InputError, match="does not know bored"):
        ask_teacher(teacher, POOL, ["sad", "bored"], notes)


def test_words_are_masked_whole_and_the_encoder_learns_to_guess_them(tiny_encoder, tmp_path):
    variant = VARIANTS["bert"]
    torch.manual_seed(0)
    network = Network(load_pretrained(str(tiny_encoder)), variant, 3, pick_hardware("cpu", "fp32"))
    lesson = MaskedWords(network, str(tiny_encoder), ["今天在地铁排队"] * 64)
    shown, targets = lesson.draw(np.arange(64))
    tokenizer = network.tokens.tokenizer
    asked = {"".join(tokenizer.id_to_token(n) for n in row.tolist() if n >= 0) for row in targets}
    assert asked == {"今天", "在", "地铁", "排队"}
    hidden = torch.tensor(shown)[targets >= 0] == tokenizer.token_to_id("[MASK]")
    assert 0.65 < hidden.float().mean() < 0.95
    assert (torch.tensor(shown) == torch.tensor(lesson.ids))[targets < 0].all()
    recipe = replace(variant.recipe, **LEARNS_QUICKLY | {"epochs": 8})
    losses = teach(network, lesson, recipe, tmp_path / "none.pt").losses
    assert np.mean(losses[-4:]) < np.mean(losses[:4]) - 0.1


def test_pre_training_reads_the_unlabelled_texts_and_leaves_no_checkpoint(tiny_encoder, tmp_path):
    examples = replace(EXAMPLES, unlabelled=POOL[:50])
    changes = {"pretrain_epochs": 1, "epochs": 1, "batch_size": 128, "checkpoint_seconds": 0}
    scorer = train(tmp_path / "m", "bert", tiny_encoder, examples, **changes)
    assert set(map(text_key, POOL[:50])) <= set(scorer.learnt_keys.tolist())
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_an_ensemble_joins_its_variants_and_seeds(tiny_encoder, tmp_path):
    scorer = train(tmp_path / "m", "bert-textcnn+tfidf-linear", tiny_encoder, seeds=2, epochs=2)
    members = [Scorer(folder) for folder in sorted(scorer.folder.glob("member-*"))]
    assert [(m.info.variant.name, m.info.variant.recipe.seed) for m in members] == [
        ("bert-textcnn", 0),
        ("bert-textcnn", 1),
        ("tfidf-linear", 0),
    ]
    done, texts = [], EXAMPLES.test.texts
    logs = np.log([member.probabilities(texts) for member in members]).mean(0)
    expected = torch.tensor(logs / scorer.info.temperature).softmax(1)
    np.testing.assert_allclose(scorer.probabilities(texts, done.append), expected, atol=1e-4)
    assert sum(done) == len(texts)
    assert [path.name for path in tmp_path.iterdir()] == ["m"]
