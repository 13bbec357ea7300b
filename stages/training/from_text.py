"""Encoders that are pre-trained on the task's own text. Each is learnt once, and kept."""

import hashlib
import json
import time
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from weibo_mood.durable import replacing
from weibo_mood.stages.models.encoders import Pretrained, blank_encoder
from weibo_mood.stages.models.variants import ELMO
from weibo_mood.stages.models.word_vectors import WordVectors
from weibo_mood.stages.training.language_model import learn_elmo
from weibo_mood.stages.training.task import Task
from weibo_mood.stages.training.word2vec import learn_word2vec

_FORMAT_VERSION = 1


def encoder_from_text(task: Task, checkpoint: Path) -> Pretrained:
    """It is kept beside the checkpoints, for other heads and rates and for a run that resumes."""
    task = replace(task, unlabelled=task.unlabelled[: task.variant.recipe.pool_size])
    kept = checkpoint.with_name(f"{task.variant.encoder}-{_digest(task)}.safetensors")
    if not kept.exists():
        started = time.perf_counter()
        if task.variant.encoder == ELMO:
            learnt = learn_elmo(task, checkpoint.with_suffix(".elmo.pt"))
        else:
            learnt = _word2vec(task)
        _keep(replace(learnt, seconds=time.perf_counter() - started), kept)
    # What follows must not depend on whether it was learnt just now.
    torch.manual_seed(task.variant.recipe.seed)
    return _load(kept)


def _word2vec(task: Task) -> Pretrained:
    tokens, vectors = learn_word2vec(task)
    encoder = WordVectors(tokens.config)
    encoder.words.weight.data = torch.from_numpy(vectors)
    return Pretrained(encoder, tokens.config, tokens.tokenizer)


def _digest(task: Task) -> str:
    recipe = task.variant.recipe
    decisive = [
        *(_FORMAT_VERSION, version("weibo-mood"), task.variant.text.max_tokens),
        *(recipe.seed, recipe.depth, recipe.encoder_epochs, task.all_texts),
    ]
    return hashlib.sha256(json.dumps(decisive).encode()).hexdigest()[:16]


def _keep(learnt: Pretrained, path: Path) -> None:
    notes = {
        "format": str(_FORMAT_VERSION),
        "config": json.dumps(learnt.config),
        "tokenizer": learnt.tokenizer.to_str(),
        "seconds": str(learnt.seconds),
    }
    with replacing(path) as temporary:
        save_file(learnt.encoder.state_dict(), temporary, notes)


def _load(path: Path) -> Pretrained:
    with safe_open(path, "pt") as file:
        notes = file.metadata()
    config = json.loads(notes["config"])
    encoder = blank_encoder(config)
    encoder.load_state_dict(load_file(path))
    tokenizer = Tokenizer.from_str(notes["tokenizer"])
    return Pretrained(encoder, config, tokenizer, seconds=float(notes["seconds"]))
