"""A saved model: a folder of safetensors and JSON. docs/models.md lists its files."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from weibo_mood.durable import write_json
from weibo_mood.errors import InputError
from weibo_mood.stages.models.variants import Variant

FORMAT_VERSION = 1
MANIFEST = "model.json"
WEIGHTS = "weights.safetensors"
SCORES = "scores.json"
_LEARNT = "learnt.safetensors"

Advance = Callable[[int], object]


class Classifier(Protocol):
    def logits(self, texts: Sequence[str], advance: Advance) -> NDArray[np.float32]:
        """A row of class scores for each prepared text."""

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
    folder: Path, classifier: Classifier, info: ModelInfo, learnt_keys: Sequence[int]
) -> None:
    classifier.save(folder)
    save_file({"keys": np.unique(np.array(learnt_keys, np.uint64))}, folder / _LEARNT)
    write_json(folder / MANIFEST, {"format": FORMAT_VERSION, **asdict(info)})


def read_info(folder: Path) -> ModelInfo:
    stored = json.loads((folder / MANIFEST).read_bytes())
    version = stored.pop("format", None)
    if version != FORMAT_VERSION:
        raise InputError(
            f"{folder} has model format {version}, and this weibo-mood reads {FORMAT_VERSION}. "
            "Upgrade weibo-mood, or name another model."
        )
    return ModelInfo(Variant.from_json(stored.pop("variant")), **stored)


def read_learnt_keys(folder: Path) -> NDArray[np.uint64]:
    return load_file(folder / _LEARNT)["keys"]


def read_scores(folder: Path) -> dict[str, Any]:
    path = folder / SCORES
    return json.loads(path.read_bytes()) if path.exists() else {}


def load_classifier(folder: Path, info: ModelInfo) -> Classifier:
    # Imported here so that the baseline loads without torch.
    if info.variant.encoder is None:
        from weibo_mood.stages.models.tfidf import TfidfLinear

        return TfidfLinear(**load_file(folder / WEIGHTS))
    from weibo_mood.stages.models.network import Network

    return Network.load(folder, info)
