"""Scoring speed through each interface, beside transformers' pipeline on the same texts.

python benchmarks/scoring.py TEXTS HOME MODEL COUNT...

TEXTS is a file of texts, HOME a workspace, and MODEL a version number of its default label set.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx
import pyarrow as pa
from pyarrow import csv

import weibo_mood
from weibo_mood.flows.servers import claim_port
from weibo_mood.flows.tether import tethered
from weibo_mood.stages.ingest.writer import write_table
from weibo_mood.stages.models.hub import locate
from weibo_mood.stages.registry.address import tracking_uri
from weibo_mood.workspace import Workspace

Score = Callable[[list[str]], object]


def peers(encoder: str) -> dict[str, Score]:
    """The same encoder under an untrained head, which costs the same as a trained one."""
    from transformers import pipeline

    stock = pipeline("text-classification", str(locate(encoder)))
    tuned = pipeline("text-classification", str(locate(encoder)), dtype="bfloat16", batch_size=32)
    cut = {"truncation": True, "max_length": 128}
    return {
        "pipeline, as it comes": lambda texts: stock(texts, **cut),
        "pipeline, bf16 and sorted": lambda texts: tuned(sorted(texts, key=len), **cut),
    }


def main(source: str, home: str, model: str, *counts: str) -> None:
    options = csv.ParseOptions(newlines_in_values=True)
    texts = csv.read_csv(source, parse_options=options)["text"].to_pylist()
    scorer, port = weibo_mood.load(model, home=home), claim_port()
    url = f"http://127.0.0.1:{port}"
    environment = os.environ | {"MLFLOW_TRACKING_URI": tracking_uri(Workspace.at(home))}
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    serve = ["-m", "mlflow", "models", "serve", "-m", f"models:/{scorer.name}", "-p", str(port)]
    with (
        tempfile.TemporaryDirectory() as scratch,
        tethered([*serve, "--env-manager", "local"], environment, Path(scratch, "log")),
        httpx.Client(timeout=None, transport=httpx.HTTPTransport(retries=8)) as client,
    ):

        def command(some: list[str]) -> None:
            file, out = Path(scratch, "in.csv"), Path(scratch, "out.csv")
            write_table(pa.table({"text": some}), file)
            predict = ["predict", "--file", file, "--out", out, "--home", home, "--model", model]
            subprocess.run(
                [sys.executable, "-m", "weibo_mood", *predict], check=True, capture_output=True
            )

        ways: dict[str, Score] = {
            "Python": scorer.predict,
            "command, with start-up": command,
            "HTTP": lambda some: client.post(
                f"{url}/invocations", json={"inputs": some}
            ).raise_for_status(),
            **(peers(encoder) if (encoder := scorer.info.variant.encoder) else {}),
        }
        for name, score in ways.items():
            score(texts[-3:])
            for count in map(int, counts):
                started = time.perf_counter()
                score(texts[:count])
                seconds = time.perf_counter() - started
                print(f"{name:28}{count:8,} texts {seconds:8.3f} s {count / seconds:10,.1f} /s")


if __name__ == "__main__":
    main(*sys.argv[1:])
