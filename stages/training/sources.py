"""Where a variant's encoder comes from: the hub, a folder, a saved model, or the task's text."""

from pathlib import Path

from weibo_mood.errors import InputError
from weibo_mood.stages.models.encoders import Pretrained, load_pretrained
from weibo_mood.stages.models.hardware import pick_hardware
from weibo_mood.stages.models.network import Network
from weibo_mood.stages.models.saved import read_info, read_learnt_keys, saved_encoder
from weibo_mood.stages.models.starter import NEW_STUDENT
from weibo_mood.stages.models.variants import FROM_TEXT
from weibo_mood.stages.training.from_text import encoder_from_text
from weibo_mood.stages.training.new_student import new_student
from weibo_mood.stages.training.noise import add_noise
from weibo_mood.stages.training.task import Task


def starting_encoder(task: Task, checkpoint: Path) -> Pretrained:
    """Any file named `checkpoint.with_suffix(".NAME.pt")` is removed once the model is saved."""
    pretrained = _as_pretrained(task, checkpoint)
    if task.variant.recipe.noise != "none":
        add_noise(pretrained.encoder, task.variant.recipe)
    return pretrained


def _as_pretrained(task: Task, checkpoint: Path) -> Pretrained:
    name = task.variant.encoder
    assert name is not None
    if name == NEW_STUDENT:
        return new_student(task)
    if name in FROM_TEXT:
        return encoder_from_text(task, checkpoint)
    if folder := saved_encoder(name):
        return _from_saved_model(folder, task)
    return load_pretrained(name, task.variant.recipe.depth)


def _from_saved_model(folder: Path, task: Task) -> Pretrained:
    info = read_info(folder)
    if info.variant.encoder is None:
        raise InputError(
            f"{folder} is {info.variant.name}, which has no one encoder. Name another."
        )
    if task.variant.recipe.depth:
        raise InputError(
            f"{task.variant.encoder} is a trained model, and is used whole. Unset depth."
        )
    network = Network.load(folder, info, pick_hardware("cpu", "fp32"))
    head = network.head.state_dict() if info.variant.head == task.variant.head else {}
    if info.labels != task.labels:  # The last layer stands for the old classes.
        last = list(head)[-1].rpartition(".")[0] if head else None
        head = {name: value for name, value in head.items() if name.rpartition(".")[0] != last}
    keys = read_learnt_keys(folder).tolist()
    return Pretrained(network.encoder, network.config, network.tokens.tokenizer, keys, head)
