"""Speed and memory of `weibo-mood import` and of the cleaning after it, start-up included.

python benchmarks/files.py TEXTS.csv.gz [--rows 1000000] [--form csv --form xlsx ...]

TEXTS is any file of real texts that `import` reads. Its texts are repeated, each time with
another ending, up to the number of rows.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

import psutil
import pyarrow as pa

from weibo_mood.stages.ingest.options import ReadOptions
from weibo_mood.stages.ingest.reader import read_table
from weibo_mood.stages.ingest.writer import write_rows

FORMS = ["csv", "gb18030", "export", "jsonl", "parquet", "xlsx"]
LABELS = ["angry", "fear", "happy", "neutral", "sad", "surprise"]
EXPORT_HEADER = ["id", "user_id", "微博正文", "转发数", "评论数", "点赞数", "发布时间"]
CLEAN = """
import sys
from weibo_mood.stages.backlog import TextSettings, Warehouse, clean_backlog
from weibo_mood.workspace import Workspace
assert clean_backlog(Warehouse(Workspace.at(sys.argv[1])), TextSettings())
"""


def labelled_rows(texts, rows):
    for number in range(rows):
        lap, index = divmod(number, len(texts))
        yield f"{texts[index]}{lap or ''}", LABELS[number % len(LABELS)]


def export_rows(texts, rows):
    start = datetime.fromisoformat("2024-01-01")
    for n, (text, _) in enumerate(labelled_rows(texts, rows)):
        posted = (start + timedelta(seconds=n)).isoformat(" ", "minutes")
        yield 5 * 10**15 + 7 * n, 10**9 + n % 9973, text, n % 7, n % 31, n % 997, posted


def write_input(folder, form, texts, rows):
    if form in ("jsonl", "parquet", "xlsx"):
        path, remaining = folder / f"texts.{form}", labelled_rows(texts, rows)
        batches = iter(lambda: list(islice(remaining, 50_000)), [])
        write_rows(pa.schema({"text": pa.string(), "label": pa.string()}), batches, path, form)
        return path
    path = folder / "texts.csv"
    with path.open("w", encoding="gb18030" if form == "gb18030" else "utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(EXPORT_HEADER if form == "export" else ["text", "label"])
        writer.writerows((export_rows if form == "export" else labelled_rows)(texts, rows))
    return path


def timed_import(path, home):
    """Seconds, peak MiB and the command's result."""
    command = [sys.executable, "-m", "weibo_mood", "import", path, "--home", home, "--json"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - start, peak, json.loads(output)[0]


def timed_cleaning(home):
    """Seconds, and the peak MiB of it and its workers together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-c", CLEAN, home])
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children()]))
        time.sleep(0.1)
    if process.returncode:
        sys.exit("Cleaning failed.")
    return time.perf_counter() - start, peak / 2**20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--form", action="append", choices=FORMS)
    arguments = parser.parse_args()
    texts = [
        t for batch in read_table(arguments.texts, ReadOptions()).batches() for t in batch.texts
    ]
    print("| form | rows | import, rows/s | peak MiB | again | with cleaning, rows/s | peak MiB |")
    print("|" + "---|" * 7)
    for form in arguments.form or FORMS:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            path = write_input(folder, form, texts, arguments.rows)
            seconds, peak, first = timed_import(path, folder / "home")
            again, _, second = timed_import(path, folder / "home")
            cleaning, its_peak = timed_cleaning(folder / "home")
        if (first["added"], second["added"]) != (arguments.rows, 0):
            sys.exit(f"{form}: {first['added']} rows were added, then {second['added']}.")
        print(
            f"| {form} | {arguments.rows:,} | {arguments.rows / seconds:,.0f} | {peak:,.0f} "
            f"| {again:.1f} s | {arguments.rows / (seconds + cleaning):,.0f} | {its_peak:,.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
