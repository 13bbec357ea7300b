"""Writes a model that runs without this package: ONNX, its tokenizer and its labels."""

from pathlib import Path

from weibo_mood.durable import new_folder, write_json
from weibo_mood.errors import InputError, WeiboMoodError
from weibo_mood.stages.models.saved import read_info
from weibo_mood.stages.models.tokens import READS_WORDS, TOKENIZER

_USAGE = '''"""python predict.py TEXT...   Needs onnxruntime, tokenizers and numpy."""

import json
import os
import sys
from pathlib import Path

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

here = Path(__file__).parent
labels = json.loads((here / "labels.json").read_bytes())["labels"]
encoded = Tokenizer.from_buffer((here / "tokenizer.json").read_bytes()).encode_batch(sys.argv[1:])
inputs = {
    "input_ids": np.array([text.ids for text in encoded], np.int64),
    "attention_mask": np.array([text.attention_mask for text in encoded], np.int64),
}
[rows] = onnxruntime.InferenceSession(here / "model.onnx").run(None, inputs)
for row in rows.tolist():
    print(json.dumps(dict(zip(labels, row))))
'''


def export(folder: Path, out: Path) -> None:
    info = read_info(folder)
    if info.variant.encoder is None:
        raise InputError(
            f"{info.variant.name} is not a single network, and has no ONNX form. Export another "
            "version, or serve this one with `mlflow models serve`."
        )
    if out.exists():
        raise InputError(f"{out} exists already. Remove it, or give --out another name.")
    from tokenizers import normalizers

    from weibo_mood.stages.models.hardware import pick_hardware
    from weibo_mood.stages.models.network import Network
    from weibo_mood.stages.models.tracing import write_standalone_graph

    network = Network.load(folder, info, pick_hardware("cpu", "fp32"))
    if network.config.get(READS_WORDS):
        raise InputError(
            f"{info.variant.name} reads jieba's words, which no tokenizer file can find. Export "
            "another version, or serve this one with `mlflow models serve`."
        )
    tokenizer = network.tokens.tokenizer
    tokenizer.enable_padding(pad_id=network.config.get("pad_token_id") or 0)
    tokenizer.enable_truncation(network.tokens.budget)
    if info.variant.text.normalise:  # The one cleaning step that a tokenizer can carry.
        steps = filter(None, [normalizers.Lowercase(), tokenizer.normalizer])
        tokenizer.normalizer = normalizers.Sequence(list(steps))
    with new_folder(out) as filling:
        try:
            write_standalone_graph(network, info.temperature, filling / "model.onnx")
        except RuntimeError as error:
            cause = str(error).partition("\n")[0]
            raise WeiboMoodError(
                f"{info.variant.name} can't be written as ONNX ({cause}). "
                "Serve it with `mlflow models serve`."
            ) from error
        (filling / TOKENIZER).write_text(tokenizer.to_str(), encoding="utf-8")
        write_json(filling / "labels.json", {"format": 1, "labels": info.labels})
        (filling / "predict.py").write_text(_USAGE, encoding="utf-8")
