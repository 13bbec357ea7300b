import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from weibo_mood.cli.pipeline import _choice
from weibo_mood.cli.variants import app
from weibo_mood.errors import InputError, WeiboMoodError
from weibo_mood.flows.downloads import fetch_encoders
from weibo_mood.settings import Settings
from weibo_mood.stages.models.hub import is_download
from weibo_mood.stages.models.recipes import RECIPES
from weibo_mood.stages.models.variants import BERT_CHINESE, VARIANTS
from weibo_mood.stages.plan import Choice, model_id, plan_variant
from weibo_mood.stages.registry.register import libraries_for

ENGLISH = ["The zip broke on the first day.", "Lovely colour, and it fits."]
HEADS = """
from torch import nn

class Summed(nn.Linear):
    def __init__(self, width, classes, dropout):
        super().__init__(width, classes)

    def forward(self, hidden, mask):
        return super().forward(self.pool(hidden))

    def pool(self, hidden):
        return hidden.sum(1)

class Averaged(Summed):
    def pool(self, hidden):
        return hidden.mean(1)

class Unpooled(Summed):
    def pool(self, hidden):
        return hidden

class Plain:
    pass
"""


def plan(name, texts=(), **choice):
    return plan_variant(Settings(), name, Choice(**choice), texts)


@pytest.fixture(scope="module")
def heads_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("heads") / "my_heads.py"
    file.write_text(HEADS, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(file.parent)
        yield file


def test_the_command_lists_every_row():
    rows = json.loads(CliRunner().invoke(app, ["--json"]).stdout)
    assert [row["variant"] for row in rows] == list(VARIANTS)
    assert "openai-community/gpt2" in CliRunner().invoke(app).stdout


@pytest.mark.parametrize("name", VARIANTS)
def test_a_row_is_planned_as_it_is_written(name):
    assert plan(name, ["今天真开心"]) == VARIANTS[name]


def test_english_gets_its_encoders_unless_the_user_says_otherwise():
    assert plan("roberta", ENGLISH).encoder == "FacebookAI/roberta-base"
    assert plan("tfidf-linear", ENGLISH).text.english
    named = plan("bert", ENGLISH, encoder=BERT_CHINESE)
    assert named.encoder == BERT_CHINESE and named.text.english
    assert plan("bert", ENGLISH, changes={"english": "false"}).encoder == BERT_CHINESE
    assert plan("bert", changes={"english": "true"}).encoder == "google-bert/bert-base-uncased"


def test_the_recipe_follows_the_encoder():
    assert plan("bilstm", encoder=BERT_CHINESE).recipe == RECIPES["default"]
    assert plan("bert-gru", encoder="elmo").recipe == RECIPES["elmo"]
    quick = plan("bilstm", recipe="quick").recipe
    assert (quick.epochs, quick.learning_rate) == (1, RECIPES["word2vec"].learning_rate)


def test_lamb_gets_rates_of_its_own_unless_they_are_given():
    recipe = plan("bert", changes={"optimiser": "lamb", "head_learning_rate": 0.5}).recipe
    assert (recipe.learning_rate, recipe.head_learning_rate) == (pytest.approx(1.5e-3), 0.5)


def test_one_word_never_speaks_for_a_text():
    assert {plan(name, encoder="word2vec").head for name in ("bert", "gpt")} == {"mean-token"}


def test_only_models_that_learn_words_read_unlabelled_text():
    reading = {name for name, row in VARIANTS.items() if row.reads_unlabelled}
    assert reading == {"elmo-textcnn", "bilstm", "bigru", "bigru-attention", "word2vec-svm"}


def test_our_own_encoders_are_not_downloads(baseline_folder):
    names = ["word2vec", "elmo", "starter", "new-student", str(baseline_folder), BERT_CHINESE]
    assert list(filter(is_download, names)) == [BERT_CHINESE]


@pytest.mark.parametrize(
    ("changes", "said"), [({"depth": 4}, "no depth"), ({"pretrain_epochs": 1}, "encoder_epochs")]
)
def test_a_setting_that_word_vectors_cant_have_is_refused(changes, said):
    with pytest.raises(InputError, match=said):
        plan("bilstm", changes=changes)


@pytest.mark.parametrize(
    ("head", "said"),
    [
        ("bilstm3", "bilstm2"),
        ("my_heads.py:", "module:Class"),
        (".my_heads:Summed", "module:Class"),
        ("absent_heads:Summed", "PYTHONPATH"),
        ("json:loads", "part of Python"),
        ("my_heads.__main__:Summed", "a program"),
        ("my_heads:Plain", "no subclass"),
        ("my_heads:Absent", "no subclass"),
        ("torch.nn:ReLU", "fails"),
        ("my_heads:Unpooled", r"gives \[2, 24, 3\]"),
        ("my_heads:Averaged", "padding"),
    ],
)
def test_a_bad_head_is_refused_in_planning(heads_file, head, said):
    with pytest.raises(InputError, match=said):
        plan("bert", head=head)


def test_an_edited_head_is_a_new_model(heads_file):
    variant = plan("bert", head="my_heads:Summed")
    before = model_id(variant, "data")
    heads_file.write_text(HEADS + "# Edited.", encoding="utf-8")
    assert model_id(variant, "data") != before


def test_a_student_takes_no_setting_that_is_meant_for_bert():
    train = {"learning_rate": 1e-5, "depth": 4, "device": "cpu"}
    choice = Choice(recipe="distil", teacher="2")
    student = plan_variant(Settings(encoder=BERT_CHINESE, train=train), "student", choice)
    assert student.encoder == "starter"
    assert student.recipe == replace(RECIPES["distil"], device="cpu")


def test_none_unsets_a_key_but_names_a_kind_of_noise():
    choice = _choice(None, None, "fgntune", ["noise=none", "epochs=none"])
    recipe = plan_variant(Settings(), "bert", choice).recipe
    assert (recipe.noise, recipe.epochs) == ("none", None)


def test_a_missing_encoder_stops_only_what_has_nothing_else_to_train(tmp_path):
    missing = plan("bert", encoder=str(tmp_path / "absent"))
    fetch_encoders([missing, plan("bilstm"), plan("student")])
    with pytest.raises(WeiboMoodError, match="absent"):
        fetch_encoders([missing])


def test_a_version_lists_the_libraries_that_its_text_steps_need():
    spelt = plan("word2vec-svm+tfidf-linear", changes={"fix_spelling": True})
    added = libraries_for(spelt) - libraries_for(plan("tfidf-linear"))
    assert added == {"tokenizers", "symspellpy"}
