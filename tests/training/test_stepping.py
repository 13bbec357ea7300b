"""The fast paths of a step give the gradients that the plain one gives."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import LEARNS_QUICKLY
from transformers import AutoModel

from weibo_mood.errors import WeiboMoodError
from weibo_mood.stages.models.encoders import StockEncoder, load_pretrained
from weibo_mood.stages.models.hardware import pick_hardware
from weibo_mood.stages.models.heads import HEADS
from weibo_mood.stages.models.network import Network
from weibo_mood.stages.models.packing import Packed, with_filler
from weibo_mood.stages.models.recipes import Recipe
from weibo_mood.stages.models.variants import VARIANTS
from weibo_mood.stages.training import loop
from weibo_mood.stages.training.cuda_graphs import GraphedStepper, fixed_shape
from weibo_mood.stages.training.lessons import Classification
from weibo_mood.stages.training.optimiser import new_optimiser, set_rates
from weibo_mood.stages.training.stepping import Stepper
from weibo_mood.stages.training.task import Encoded, Task

CPU = torch.device("cpu")
TEXTS = [
    "今天太开心了",
    "气死了",
    "昨晚在地铁排队，好难过",
    "想哭",
    "真高兴",
    "周末在公园跑步，真可恶",
]
ROWS = np.arange(len(TEXTS))
BATCHES = st.lists(st.lists(st.integers(1, 60), min_size=2, max_size=20), min_size=1, max_size=6)


def stepper(encoder, head="textcnn", device="cpu", **changes):
    """With dropout off, so that two ways to one gradient can be compared."""
    recipe = Recipe(**LEARNS_QUICKLY | changes)
    variant = replace(VARIANTS["bert"], head=head, recipe=recipe)
    torch.manual_seed(0)
    network = Network(load_pretrained(str(encoder)), variant, 3, pick_hardware(device, "fp32"))
    for module in network.modules():
        for name in ("p", "dropout"):
            if isinstance(getattr(module, name, None), float):
                setattr(module, name, 0.0)
    rows = Encoded(TEXTS, np.array([0, 1, 2, 2, 0, 0]))
    lesson = Classification(network, Task(variant, ["a", "b", "c"], rows, rows))
    return Stepper(network.to(device), new_optimiser(network, recipe), lesson, recipe, len(TEXTS))


def gradients(stepper, batch, targets):
    stepper.network.zero_grad()
    loss = stepper.learn(batch, targets)
    return loss, {n: p.grad for n, p in stepper.network.named_parameters() if p.grad is not None}


@pytest.mark.parametrize("head", HEADS)
def test_packed_filled_and_padded_batches_give_one_loss_and_gradient(tiny_encoder, head):
    ours, padded = stepper(tiny_encoder, head), stepper(tiny_encoder, head)
    padded.network.encoder = StockEncoder(AutoModel.from_pretrained(tiny_encoder)).eval()

    @settings(max_examples=8)
    @given(BATCHES)
    def check(texts):
        batch, targets = Packed.of(texts, CPU), torch.eye(3)[[len(text) % 3 for text in texts]]
        loss, packed = gradients(ours, batch, targets)
        filled = gradients(ours, *fixed_shape(texts, targets, 6, 20))
        torch.testing.assert_close(filled, (loss, packed), atol=1e-5, rtol=1e-3)
        stock_loss, stock = gradients(padded, batch, targets)
        stock["encoder.words.weight"] = stock["encoder.model.embeddings.word_embeddings.weight"]
        shared = [name for name in packed if name in stock]
        assert len(shared) > 2
        torch.testing.assert_close(
            [loss, *map(packed.get, shared)],
            [stock_loss, *map(stock.get, shared)],
            atol=1e-5,
            rtol=1e-3,
        )

    check()


@given(BATCHES, st.integers(20, 600))
def test_filler_leaves_one_number_of_texts_and_a_round_number_of_tokens(texts, longest):
    filled = with_filler(texts, 6, longest)
    assert filled[: len(texts)] == texts
    assert len(filled) == len(with_filler([[1, 2]], 6, longest))
    assert sum(map(len, filled)) % 256 == 0
    assert all(1 <= len(text) <= longest for text in filled)


def short_of_memory(stepper, most_texts):
    def refuse(_, inputs):
        if len(inputs[0].mask) > most_texts:
            raise torch.OutOfMemoryError

    stepper.network.register_forward_pre_hook(refuse)
    return stepper


def test_out_of_memory_the_step_is_the_same_in_smaller_batches(tiny_encoder, monkeypatch):
    monkeypatch.setattr(Stepper, "update", lambda _: None)
    both = stepper(tiny_encoder), short_of_memory(stepper(tiny_encoder), 2)
    torch.testing.assert_close(*(each.step(*each.lesson.draw(ROWS)) for each in both))
    torch.testing.assert_close(*([p.grad for p in each.network.parameters()] for each in both))
    hopeless = short_of_memory(stepper(tiny_encoder), 0)
    with pytest.raises(WeiboMoodError, match="even one text"):
        hopeless.step(*hopeless.lesson.draw(ROWS))


def test_the_adversarial_pass_is_uphill_and_leaves_no_trace(tiny_encoder, monkeypatch):
    tried = stepper(tiny_encoder, adversarial=0.01, frozen_share=0.5)
    losses, loss = [], tried.lesson.loss
    monkeypatch.setattr(tried.lesson, "loss", lambda *a: losses.append(loss(*a)) or losses[-1])
    texts, targets = tried.lesson.draw(ROWS)
    for _ in range(2):
        tried.learn(Packed.of(texts, CPU), targets)
    assert losses[1] > losses[0] == losses[2]


def test_full_balance_gives_each_class_the_same_weight(tiny_encoder):
    targets = stepper(tiny_encoder, balance=1).lesson.draw(ROWS)[1]
    torch.testing.assert_close(targets.sum(0), torch.full((3,), 2.0))


def test_dev_sees_the_average_while_training_goes_on_from_the_last_weights(tiny_encoder, tmp_path):
    seen = {}
    for averaging in (0, 0.9):
        made = stepper(tiny_encoder, epochs=3, averaging=averaging)
        weight, kept = next(made.network.head.parameters()), seen.setdefault(averaging, [])
        loop.teach(
            made.network,
            made.lesson,
            made.recipe,
            tmp_path / "none.pt",
            lambda _, weight=weight, kept=kept: kept.append(weight.detach().clone()),
        )
    torch.testing.assert_close(seen[0.9][1], (seen[0][0] + seen[0][1]) / 2)
    torch.testing.assert_close(seen[0.9][2], seen[0.9][1].lerp(seen[0][2], 1 / 2.7))


@given(st.lists(st.integers(1, 128), min_size=1, max_size=300), st.integers(1, 40))
def test_batches_of_like_length_hold_each_row_once(lengths, size):
    steps = -(-len(lengths) // size)
    batches = loop._epoch(len(lengths), steps, lengths, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert all(1 <= len(rows) <= size for rows in batches)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("adversarial", [0, 0.1])
@pytest.mark.parametrize("head", HEADS)
def test_replayed_cuda_graphs_train_as_plain_steps_do(tiny_encoder, head, adversarial):
    plain, inner = (stepper(tiny_encoder, head, "cuda", adversarial=adversarial) for _ in range(2))
    graphed, losses = GraphedStepper(inner), ([], [])
    for step in range(12):
        rows = ROWS[step % 3 :]
        for each, optimiser, seen in zip(
            (plain, graphed), (plain.optimiser, inner.optimiser), losses, strict=True
        ):
            set_rates(optimiser, step, 12, 0.2)
            seen.append(each.step(*plain.lesson.draw(rows)).item())
    assert graphed._graphs
    assert losses[1] == pytest.approx(losses[0], abs=5e-3)
