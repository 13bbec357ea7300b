"""A saved model: a folder of safetensors and JSON. docs/models.md lists its files."""

import json
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from importlib.machinery import all_suffixes
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from weibo_mood.durable import write_json
from weibo_mood.errors import InputError
from weibo_mood.stages.models.starter import STARTER, STARTER_FOLDER
from weibo_mood.stages.models.variants import WORD_SVM_HEAD, Variant

FORMAT_VERSION = 2  # 2 added optional settings and files, so 1 is read as it is.
MANIFEST = "model.json"
WEIGHTS = "weights.safetensors"
SCORES = "scores.json"
GRAPH = "graph.onnx"
RANGES = "int8.safetensors"
_LEARNT = "learnt.safetensors"
_SMALL_WORK_PER_TOKEN = 3_000_000

Advance = Callable[[int], object]


class Classifier(Protocol):
    def logits(self, texts: Sequence[str], advance: Advance) -> NDArray[np.float32]:
        """A row of class scores for each prepared text."""


class Trained(Protocol):
    def save(self, folder: Path) -> None: ...


@dataclass(frozen=True)
class ModelInfo:
    variant: Variant
    label_set: str
    labels: list[str]
    temperature: float
    # How training went: its curves, speed and hardware.
    training: dict[str, Any]


def save_model(
    folder: Path, classifier: Trained, info: ModelInfo, learnt: Sequence[int], dev: Sequence[int]
) -> None:
    classifier.save(folder)
    keys = {"keys": [*learnt, *dev], "dev": dev}
    save_file({k: np.unique(np.array(v, np.uint64)) for k, v in keys.items()}, folder / _LEARNT)
    write_info(folder, info)


def write_info(folder: Path, info: ModelInfo) -> None:
    write_json(folder / MANIFEST, {"format": FORMAT_VERSION, **asdict(info)})


def read_info(folder: Path) -> ModelInfo:
    stored = json.loads((folder / MANIFEST).read_bytes())
    version = stored.pop("format", None)
    if version not in (1, FORMAT_VERSION):
        raise InputError(
            f"{folder} has model format {version}, and this weibo-mood reads {FORMAT_VERSION}. "
            "Upgrade weibo-mood, or name another model."
        )
    variant = Variant.from_json(stored.pop("variant"))
    if ":" in variant.head or variant.members:
        _refuse_code(folder)
    return ModelInfo(variant, **stored)


def _refuse_code(folder: Path) -> None:
    """A model that names a module must not bring one: its folder may lie on Python's path."""
    for file in folder.rglob("*"):
        if file.name.lower().endswith(tuple(all_suffixes())):
            raise InputError(
                f"{folder} holds code ({file.name}), and a saved model never does. If you trust "
                "the file, move it out of the model's folder."
            )


def saved_encoder(name: str) -> Path | None:
    """The saved model that an encoder's name stands for, if it stands for one."""
    folder = STARTER_FOLDER if name == STARTER else Path(name).expanduser()
    return folder if name and (folder / MANIFEST).is_file() else None


def read_learnt_keys(folder: Path) -> NDArray[np.uint64]:
    return load_file(folder / _LEARNT)["keys"]


def read_dev_keys(folder: Path) -> NDArray[np.uint64]:
    """Those of the learnt keys that it was chosen on. Format 1 does not tell them apart."""
    return load_file(folder / _LEARNT)["dev"]


def read_scores(folder: Path) -> dict[str, Any]:
    path = folder / SCORES
    return json.loads(path.read_bytes()) if path.exists() else {}


def load_classifier(folder: Path, info: ModelInfo) -> Classifier:
    # Imported here so that a model loads only the libraries that it needs.
    if info.variant.members:
        from weibo_mood.stages.models.ensemble import Ensemble

        return Ensemble.load(folder, info)
    if info.variant.head == WORD_SVM_HEAD:
        from weibo_mood.stages.models.word_svm import WordSvm

        return WordSvm.load(folder, info)
    if info.variant.encoder is None:
        from weibo_mood.stages.models.tfidf import TfidfLinear

        return TfidfLinear(**load_file(folder / WEIGHTS), by_words=bool(info.variant.text.english))
    if (folder / GRAPH).exists() and (is_small(info) or not _has_accelerator()):
        from weibo_mood.stages.models.compiled import Compiled

        return Compiled(folder, info)
    from weibo_mood.stages.models.network import Network

    return Network.load(folder, info)


def is_small(info: ModelInfo) -> bool:
    """Whether it scores thousands of texts a second on a CPU, and so needs no GPU and no int8."""
    return bool(info.training["work_per_token"] < _SMALL_WORK_PER_TOKEN)


def _has_accelerator() -> bool:
    # Importing torch takes seconds, so it is asked only where the answer could be yes.
    if sys.platform != "darwin" and not any(map(shutil.which, ("nvidia-smi", "rocm-smi"))):
        return False
    from weibo_mood.stages.models.hardware import pick_hardware

    return pick_hardware().device.type != "cpu"
