import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from onnxruntime import InferenceSession
from safetensors.torch import load_file
from samples import LEARNS_QUICKLY, examples_of, make_rows, write_tiny_encoder
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModel, PreTrainedTokenizerFast

from weibo_mood.errors import InputError
from weibo_mood.settings import Settings
from weibo_mood.stages.models.elmo import Elmo
from weibo_mood.stages.models.encoders import blank_encoder, load_pretrained
from weibo_mood.stages.models.export import export
from weibo_mood.stages.models.hardware import pick_hardware
from weibo_mood.stages.models.heads import new_head
from weibo_mood.stages.models.network import Network
from weibo_mood.stages.models.packing import Packed
from weibo_mood.stages.models.saved import MANIFEST, WEIGHTS
from weibo_mood.stages.models.tokens import Tokens
from weibo_mood.stages.models.tracing import write_standalone_graph
from weibo_mood.stages.plan import Choice, plan_variant
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.training import from_text, language_model
from weibo_mood.stages.training.fit import fit
from weibo_mood.stages.training.lamb import Lamb
from weibo_mood.stages.training.sources import starting_encoder
from weibo_mood.stages.training.task import Encoded, Task
from weibo_mood.stages.training.word2vec import learn_word2vec

CPU = torch.device("cpu")
EXAMPLES = examples_of(make_rows(300))


def plan(name, encoder=None, head=None, texts=(), **changes):
    choice = Choice(encoder=encoder and str(encoder), head=head, changes=changes)
    return plan_variant(Settings(), name, choice, texts)


def train(folder, variant, examples=EXAMPLES):
    fit(variant, examples, folder, folder.with_suffix(".pt"))
    return Scorer(folder)


def accuracy(scorer, split=EXAMPLES.test):
    return np.mean(np.array(scorer.moods(scorer.probabilities(split.texts))) == split.labels)


def task_of(variant, texts, unlabelled=()):
    rows = Encoded(list(texts), np.zeros(len(texts), np.int64))
    return Task(variant, ["a", "b"], rows, rows, list(unlabelled))


@pytest.fixture
def small_elmo(monkeypatch):
    monkeypatch.setattr(language_model, "_SIZE", 32)


def test_neither_half_of_elmo_sees_what_it_is_to_predict():
    torch.manual_seed(0)
    elmo = Elmo({"vocab_size": 20, "hidden_size": 8, "num_hidden_layers": 3, "dropout": 0})
    top = elmo.layers(Packed.of([[1, 2, 3, 4, 5], [1, 2, 9, 4, 5], [1] * 8], CPU))[-1]
    moved = (top[0, :5] - top[1, :5]).abs().unflatten(1, (2, 8)).amax(2) > 1e-6
    assert moved.T.int().tolist() == [[0, 0, 1, 1, 1], [1, 1, 1, 0, 0]]


def test_elmo_learns_to_predict_both_ways_from_unlabelled_text(tmp_path, small_elmo, monkeypatch):
    states, teach = [], language_model.teach
    monkeypatch.setattr(language_model, "teach", lambda *a: states.append(teach(*a)) or states[0])
    # Each token follows from either neighbour, but for the one next to a boundary.
    texts = ["春夏秋冬东南西北", "金木水火土日月星"] * 200
    task = task_of(plan("elmo-textcnn", depth=1, encoder_epochs=10), texts[:1], texts)
    elmo = starting_encoder(task, tmp_path / "c.pt")
    # One direction alone could at best halve the loss.
    assert states[0].losses[-1] < states[0].losses[0] / 3
    assert len(elmo.encoder.forwards) == 1 and elmo.tokenizer.token_to_id("星")


def test_a_frozen_elmo_still_learns_its_mix_and_is_pre_trained_once(
    tmp_path, small_elmo, monkeypatch
):
    variant = plan("elmo-textcnn", frozen_share=1, epochs=1, encoder_epochs=1)
    train(tmp_path / "a", variant)
    monkeypatch.setattr(from_text, "learn_elmo", None)
    train(tmp_path / "b", variant)
    assert (tmp_path / "a" / WEIGHTS).read_bytes() == (tmp_path / "b" / WEIGHTS).read_bytes()
    [kept] = tmp_path.glob("elmo-*.safetensors")
    before, after = load_file(kept), load_file(tmp_path / "b" / WEIGHTS)
    changed = {name for name in before if not after[f"encoder.{name}"].equal(before[name].half())}
    assert changed == {"layer_mix.shares", "layer_mix.scale"}


def test_word2vec_has_jiebas_words_and_puts_like_words_together():
    texts = [text for text, _ in make_rows(1500)]
    tokens, vectors = learn_word2vec(task_of(plan("bilstm", encoder_epochs=15), texts[:1], texts))
    [ids] = tokens.ids(["昨晚在食堂看恐龙"])
    assert [tokens.tokenizer.id_to_token(n) for n in ids][:3] == ["昨晚", "在", "食堂"]
    assert tokens.tokenizer.id_to_token(ids[-1]) == "[UNK]"
    a, b, other = (vectors[tokens.tokenizer.token_to_id(w)] for w in ("食堂", "机场", "难过"))
    assert np.linalg.norm(a - b) < np.linalg.norm(a - other) / 2


def test_a_word_model_scores_alike_compiled_and_through_torch(tmp_path):
    scorer = train(tmp_path / "m", plan("bert", "word2vec", epochs=1, encoder_epochs=1))
    network = Network.load(scorer.folder, scorer.info, pick_hardware("cpu", "fp32"))
    logits = network.logits(EXAMPLES.test.texts, lambda _: None) / scorer.info.temperature
    expected = torch.from_numpy(logits).softmax(1)
    np.testing.assert_allclose(scorer.probabilities(EXAMPLES.test.texts), expected, atol=0.03)
    assert plan("bert", scorer.folder).recipe == plan("bilstm").recipe
    with pytest.raises(InputError, match="reads jieba's words"):
        export(scorer.folder, tmp_path / "exported")


def test_noise_reaches_an_encoder_learnt_from_text(tmp_path):
    variants = (plan("bilstm", encoder_epochs=1, noise=kind) for kind in ("none", "white"))
    tasks = (task_of(variant, EXAMPLES.train.texts) for variant in variants)
    plain, noisy = (starting_encoder(t, tmp_path / "c.pt").encoder.words.weight for t in tasks)
    assert ((noisy - plain).std() / plain.std()).item() == pytest.approx(0.15, rel=0.05)


@pytest.fixture(scope="module")
def tiny_gpt(tmp_path_factory):
    """Like GPT-2's own, its tokenizer adds no token and has none for padding."""
    folder = write_tiny_encoder(tmp_path_factory.mktemp("gpt"), "gpt2")
    words = Tokenizer(models.WordLevel({w: n for n, w in enumerate(["?", "END", *"abc"])}, "?"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=words, eos_token="END").save_pretrained(folder)
    return folder


def test_a_causal_encoder_gives_its_last_token_first(tiny_gpt):
    gpt = load_pretrained(str(tiny_gpt))
    ids = Tokens(gpt.tokenizer, gpt.config, 32).ids(["a b", "c a b c"])
    assert ids[0] == [1, 2, 3, 1]
    stock = AutoModel.from_pretrained(tiny_gpt)(torch.tensor(ids[:1])).last_hidden_state[0]
    torch.testing.assert_close(gpt.encoder(Packed.of(ids, CPU))[0, :4], stock[[3, 1, 2, 3]])
    assert len(load_pretrained(str(tiny_gpt), 1).encoder.model.h) == 1


def test_a_causal_model_saved_by_the_first_release_reads_as_it_did(tiny_gpt):
    stock = AutoModel.from_pretrained(tiny_gpt)
    encoder = blank_encoder(json.loads(stock.config.to_json_string(use_diff=False))).eval()
    encoder.model.load_state_dict(stock.state_dict())
    expected = stock(torch.tensor([[2, 3, 4]])).last_hidden_state
    torch.testing.assert_close(encoder(Packed.of([[2, 3, 4]], CPU)), expected)


@pytest.mark.parametrize(
    ("encoder", "head"), [("elmo", "bilstm-attention"), ("word2vec", "bigru-attention")]
)
def test_a_padded_graph_of_another_shape_gives_the_networks_scores(
    tmp_path, small_elmo, encoder, head
):
    variant = plan("bert", encoder, head, encoder_epochs=1)
    start = starting_encoder(task_of(variant, EXAMPLES.dev.texts), tmp_path / "c.pt")
    network = Network(start, variant, 3, pick_hardware("cpu", "fp32")).eval()
    write_standalone_graph(network, 1, tmp_path / "m.onnx")
    texts = [[3], [4, 5, 6] * 4, [7, 8]]
    batch = Packed.of(texts, CPU)
    inputs = {
        "input_ids": batch.pad(batch.ids).numpy(),
        "attention_mask": batch.mask.long().numpy(),
    }
    [found] = InferenceSession(tmp_path / "m.onnx").run(None, inputs)
    with torch.no_grad():
        alone = torch.cat([network(Packed.of([text], CPU)).softmax(1) for text in texts])
    np.testing.assert_allclose(found, alone, atol=1e-5)


def test_lamb_takes_adams_direction_at_a_share_of_each_tensors_size():
    torch.manual_seed(0)
    weights = [torch.randn(5, 4) * 100, torch.randn(7) / 100]
    ours, adams = ([w.clone().requires_grad_() for w in weights] for _ in range(2))
    lamb = Lamb([{"params": ours, "lr": 0.01, "weight_decay": 0.1}])
    adam = torch.optim.AdamW(adams, lr=1, eps=1e-6, weight_decay=0.1)
    for _ in range(3):
        starts = [w.detach().clone() for w in ours]
        for a, b, start in zip(ours, adams, starts, strict=True):
            b.data.copy_(start)
            a.grad = b.grad = torch.randn_like(a)
        lamb.step()
        adam.step()
        lamb.load_state_dict(lamb.state_dict())
        for a, b, start in zip(ours, adams, starts, strict=True):
            step = (b - start) * 0.01 * start.norm() / (b - start).norm()
            torch.testing.assert_close(a - start, step, rtol=1e-3, atol=1e-4 * float(start.std()))


def test_attention_does_not_make_a_new_bilstms_signal_fainter():
    torch.manual_seed(0)
    hidden, mask = torch.randn(200, 1, 64).repeat(1, 12, 1), torch.ones(200, 12, dtype=torch.bool)
    heads = (new_head(name, 64, 3, 0) for name in ("bilstm", "bilstm-attention"))
    plain, attending = (head(hidden, mask).std(0).mean() for head in heads)
    assert attending >= plain


OWN_HEAD = """
from torch import nn

class Summed(nn.Linear):
    def __init__(self, width, classes, dropout):
        super().__init__(width, classes)

    def forward(self, hidden, mask):
        return super().forward(hidden.sum(1))
"""


def test_a_users_head_trains_with_lamb_and_its_model_may_bring_no_code(
    tmp_path, tiny_encoder, monkeypatch
):
    (tmp_path / "summing.py").write_text(OWN_HEAD, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    changes = LEARNS_QUICKLY | {"learning_rate": 0.05, "head_learning_rate": 0.05}
    variant = plan("bert", tiny_encoder, "summing:Summed", optimiser="lamb", **changes)
    scorer = train(tmp_path / "m", variant)
    assert accuracy(scorer) >= 0.9 and scorer.info.training["runtime"] == "OpenVINO"

    named = replace(scorer.info, variant=replace(variant, head="numpy:ones"))
    with pytest.raises(InputError, match="no subclass"):
        Network.load(scorer.folder, named)
    shutil.copy(tmp_path / "summing.py", scorer.folder)
    with pytest.raises(InputError, match="holds code"):
        Scorer(scorer.folder)


@pytest.mark.parametrize("name", ["tfidf-linear", "word2vec-svm"])
def test_english_is_read_by_its_words(tmp_path, name):
    # Each pair of words has the same characters, and the same pairs of them.
    moods = {"xaxbx": "positive", "xbxax": "negative"}
    examples = examples_of(
        [(f"row {n} was {word}", moods[word]) for n in range(60) for word in moods]
    )
    variant = plan(name, texts=examples.train.texts)
    assert accuracy(train(tmp_path / "m", variant, examples), examples.test) >= 0.9


def test_a_model_from_before_the_optional_steps_scores_as_it_did(tmp_path, baseline_folder):
    old = shutil.copytree(baseline_folder, tmp_path / "old")
    stored = json.loads((old / MANIFEST).read_bytes())
    settings = list(stored["variant"]["text"].items())
    stored["variant"]["text"] = dict(settings[: list(dict(settings)).index("normalise") + 1])
    (old / MANIFEST).write_text(json.dumps(stored | {"format": 1}), encoding="utf-8")
    texts = ["The day was 太開心了😭!", *EXAMPLES.test.texts]
    assert Scorer(old).predict(texts) == Scorer(baseline_folder).predict(texts)
