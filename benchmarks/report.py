"""Measures the report: its corrected shares, its turning points, and its speed.

    python benchmarks/report.py shares DATA
    python benchmarks/report.py turns DATA
    python benchmarks/report.py speed DATA [--texts 1000000]

DATA holds smp2020-usual/, smp2020-virus/ and weibo-unlabelled/, as gzipped `text,label` CSV files.
The model is the TF-IDF baseline, trained on smp2020-usual. --keep saves it, and the scored texts,
for the next run.
"""

import argparse
import csv
import gzip
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa

from weibo_mood.keys import text_key
from weibo_mood.stages.report.shares import Evidence, estimate_shares
from weibo_mood.stages.report.turns import find_turns
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.warehouse.schemas import ARRIVING
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.warehouse.texts import add_crawled
from weibo_mood.workspace import Workspace

TRIALS = 300
POOLS = {
    "usual": ["smp2020-usual/test"],
    "virus": ["smp2020-virus/train", "smp2020-virus/dev"],
}


def read(data, name):
    with gzip.open(data / f"{name}.csv.gz", "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def baseline(data, folder):
    if not folder.exists():
        from weibo_mood.stages.models.variants import BASELINE, VARIANTS
        from weibo_mood.stages.training.data import Examples, Split
        from weibo_mood.stages.training.fit import fit

        parts = (read(data, f"smp2020-usual/{split}") for split in ("train", "dev", "test"))
        splits = (Split([r["text"] for r in rows], [r["label"] for r in rows]) for rows in parts)
        fit(VARIANTS[BASELINE], Examples("six-moods", *splits), folder, folder.with_name("resume"))
    return Scorer(folder)


class Pool:
    """Labelled texts that the model never learnt from, with its answers."""

    def __init__(self, data, names, scorer):
        learnt = set(scorer.learnt_keys.tolist())
        rows = [r for name in names for r in read(data, name) if text_key(r["text"]) not in learnt]
        probabilities = scorer.probabilities([row["text"] for row in rows])
        readable = ~np.isnan(probabilities[:, 0])
        self.labels = scorer.labels
        self.truth = np.array([self.labels.index(row["label"]) for row in rows])[readable]
        self.guess = probabilities[readable].argmax(1)
        self.confidence = probabilities[readable].max(1)

    def draw(self, random, shares, count):
        chances = (shares / np.bincount(self.truth))[self.truth]
        return random.choice(len(self.truth), count, p=chances / chances.sum())

    def evidence(self, labelled, others):
        def count(moods):
            return np.bincount(moods, minlength=len(self.labels))

        def rows(chosen):
            return [
                {"mood": self.labels[self.guess[i]], "label": self.labels[self.truth[i]]}
                | {"confidence": self.confidence[i], "time": None, "likes": None}
                for i in chosen
            ]

        guessed = count(self.guess[labelled]) + count(self.guess[others])
        known, unknown = count(self.truth[labelled]), count(self.guess[others])
        return Evidence(guessed, known, unknown, rows(labelled), rows(others))


def shares(data, scorer):
    print("| Texts | Topic size | Labelled | Raw error | Corrected | Ratio | Raw cover | Cover |")
    for name, files in POOLS.items():
        pool, random = Pool(data, files, scorer), np.random.default_rng(0)
        for size in (1000, 3000, 10_000):
            measures = []
            for _ in range(TRIALS):
                truth = random.permutation([0.55, 0.2, 0.1, 0.07, 0.05, 0.03])
                drawn = pool.draw(random, truth, size)
                # The test split is a random tenth.
                evidence = pool.evidence(drawn[: size // 10], drawn[size // 10 :])
                found = estimate_shares([evidence], pool.labels)
                both = found.uncorrected(), found
                errors = [np.abs(s.estimate - truth).mean() for s in both]
                measures.append(
                    errors + [((s.low <= truth) & (truth <= s.high)).mean() for s in both]
                )
            raw, corrected, raw_cover, cover = np.mean(measures, axis=0)
            print(
                f"| {name} | {size:,} | {size // 10:,} | {100 * raw:.2f} | {100 * corrected:.2f} "
                f"| {corrected / raw:.2f} | {raw_cover:.0%} | {cover:.1%} |"
            )
        refused = 0
        for _ in range(TRIALS):
            drawn = pool.draw(random, np.bincount(pool.truth), 3000)
            doubted = drawn[np.argsort(pool.confidence[drawn])]
            evidence = pool.evidence(doubted[:1000:10], np.delete(doubted, np.s_[:1000:10]))
            refused += estimate_shares([evidence], pool.labels).basis == "not_random"
        print(f"{name}: labels of the least sure texts refused in {refused} of {TRIALS} trials")


def turns(data, scorer):
    pool, random = Pool(data, POOLS["usual"], scorer), np.random.default_rng(0)
    size, usual = len(pool.labels), np.bincount(pool.truth) / len(pool.truth)
    answers = np.array(
        [np.bincount(pool.guess[pool.truth == m], minlength=size) for m in range(size)]
    )
    answers = answers / answers.sum(axis=1, keepdims=True)

    def series(mixes, volume, wobble):
        if wobble:
            mixes = [random.dirichlet(mix / wobble) for mix in mixes]
        volumes = random.poisson(volume * random.lognormal(0, 0.4, len(mixes)))
        return random.multinomial(volumes, np.array(mixes) @ answers)

    print("| Texts a day | Daily wobble | Change | Right day | Within a day | Steady: any turn |")
    for volume, wobble, change in (
        *((50, 0, 0.3), (200, 0, 0.2), (200, 0, 0.3), (2000, 0, 0.1)),
        *((200, 0.005, 0.3), (2000, 0.005, 0.2), (30_000, 0.005, 0.2)),
    ):
        tally = Counter()
        for _ in range(TRIALS):
            day, mood = random.integers(3, 28), random.integers(size)
            changed = usual * (1 - change / (1 - usual[mood]))
            changed[mood] = usual[mood] + change
            found = find_turns(series([usual] * day + [changed] * (30 - day), volume, wobble))
            tally["right"] += [turn.at for turn in found] == [day]
            tally["near"] += len(found) == 1 and abs(found[0].at - day) <= 1
            tally["false"] += bool(find_turns(series([usual] * 30, volume, wobble)))
        rates = " | ".join(f"{tally[key] / TRIALS:.1%}" for key in ("right", "near", "false"))
        print(f"| {volume:,} | {'yes' if wobble else 'no'} | {100 * change:.0f} points | {rates} |")


def fill(workspace, data, count):
    """Three topics over a year, in which each source of texts has its season."""
    rows, random = read(data, "weibo-unlabelled/all"), np.random.default_rng(0)
    seasons = {"timelines": (0, 365), "reposts": (100, 200), "covid": (250, 280)}
    for start in range(0, count, 200_000):
        numbers = range(start, min(count, start + 200_000))
        chosen = [rows[number % len(rows)] for number in numbers]
        days = random.uniform(*np.array([seasons[row["source"]] for row in chosen]).T)
        columns = dict.fromkeys(ARRIVING.names, [None] * len(chosen)) | {
            "id": [str(number) for number in numbers],
            "dataset": [f"topic-{number // len(rows)}" for number in numbers],
            "kind": ["post"] * len(chosen),
            "text": [
                row["text"] + "。" * (n // len(rows))
                for n, row in zip(numbers, chosen, strict=True)
            ],
            "time": ((19_723 + days) * 86_400e6).astype(np.int64),
            "likes": random.pareto(1.1, len(chosen)).astype(np.int64),
            "link": [f"https://weibo.example/{number}" for number in numbers],
        }
        with Warehouse(workspace).transaction() as transaction:
            add_crawled(transaction, pa.table(columns, ARRIVING))


def speed(data, scorer, folder, count):
    workspace = Workspace.at(folder / f"workspace-{count}")
    out = workspace.home / "report.html"
    command = [sys.executable, "-m", "weibo_mood", "report", "--json", "--out", out]
    command += ["--home", workspace.home, "--model", scorer.folder]
    if not out.exists():
        fill(workspace, data, count)
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)  # Cleans and scores.
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        seconds.append(time.perf_counter() - started)
    print(
        f"{count:,} scored texts, {len(result['turning_points'])} turning points: "
        f"{np.median(seconds):.1f} s ({min(seconds):.1f} to {max(seconds):.1f}), "
        f"{out.stat().st_size / 1e6:.2f} MB"
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=["shares", "turns", "speed"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--texts", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        scorer = baseline(arguments.data, folder / "model")
        if arguments.measure == "speed":
            speed(arguments.data, scorer, folder, arguments.texts)
        else:
            {"shares": shares, "turns": turns}[arguments.measure](arguments.data, scorer)


if __name__ == "__main__":
    main()
