"""weibo-mood and its peers in turn, in one run, with each ratio and its spread.

python benchmarks/speed.py DATA BERT [--only training scoring interfaces] [--rounds 3]

DATA holds smp2020-usual, chnsenticorp and weibo-unlabelled as <set>/<split>.csv.gz. BERT is the
folder of a trained BERT-base model. It needs the `benchmarks` extra. `training` and `scoring` use
a GPU if there is one, and need no Prefect or MLflow.
"""

import argparse
import random
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import peers
from race import race, timed

from weibo_mood.stages.models.hub import locate
from weibo_mood.stages.models.starter import STARTER_FOLDER
from weibo_mood.stages.models.variants import BERT_CHINESE, VARIANTS
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.training.data import Split, in_order
from weibo_mood.stages.training.public_files import read_split

BATCH = 32
# Trainer's `group_by_length` sorts this many batches together.
GROUPED_BATCHES = 50


def training(data, bert, scratch, rounds):
    from weibo_mood.stages.training.fine_tune import fine_tune
    from weibo_mood.stages.training.task import Encoded, Task

    split, folder = read_split(data, "smp2020-usual", "train"), locate(BERT_CHINESE)
    labels, chance = in_order(split.labels), random.Random(0)
    rows = [(t, labels.index(c)) for t, c in zip(split.texts, split.labels, strict=True) if t]
    # On a CPU a whole epoch takes too long. Every fifth batch of one sorted group has the lengths,
    # and the small amount of padding, that grouping gives over an epoch.
    groups, every = (16, 1) if peers.ON_GPU else (1, 5)
    grouped, tokenizer = [], peers.AutoTokenizer.from_pretrained(folder)
    for _ in range(groups):
        group = chance.sample(rows, GROUPED_BATCHES * BATCH)
        group.sort(key=lambda row: len(tokenizer(row[0])["input_ids"]))
        for start in range(every // 2 * BATCH, len(group), every * BATCH):
            grouped += group[start : start + BATCH]
    shuffled = chance.sample(grouped, len(grouped))

    def ours(name, **changes):
        import numpy as np

        variant = VARIANTS[name]
        variant = replace(variant, recipe=replace(variant.recipe, epochs=1, **changes))
        texts, classes = zip(*shuffled, strict=True)
        train, dev = (Encoded(list(texts[:n]), np.array(classes[:n])) for n in (None, 8))
        return fine_tune(Task(variant, labels, train, dev), scratch / "none.pt").history[
            "texts_per_second"
        ]

    def theirs(some, **options):
        return peers.trainer_speed(folder, *map(list, zip(*some, strict=True)), scratch, **options)

    rivals = {
        "`bert`": partial(ours, "bert"),
        "`bert`, no layer frozen": partial(ours, "bert", frozen_share=0),
        "`bert-textcnn`": partial(ours, "bert-textcnn"),
        "Trainer as it comes": partial(theirs, shuffled if peers.ON_GPU else shuffled[: 2 * BATCH]),
        "Trainer in bf16, grouped by length": partial(theirs, grouped, bf16=True),
        "the same, with our 4 layers frozen": partial(theirs, grouped, bf16=True, frozen=4),
    }
    race(f"Fine-tuning BERT-base on {len(grouped):,} posts", rivals, rounds)


def workloads(data):
    chance = random.Random(0)
    posts = list(dict.fromkeys(read_split(data, "smp2020-usual", "train").texts))
    reviews = list(dict.fromkeys(read_split(data, "chnsenticorp", "train").texts))
    return chance.sample(posts, len(posts)), chance.sample(reviews, len(reviews))


def speed(score, texts):
    if len(texts) == 1:  # Too short to time alone.
        return 1 / min(timed(score, texts) for _ in range(5))
    return len(texts) / timed(score, texts)


def scoring(data, bert, scratch, rounds):
    (posts, reviews), folder = workloads(data), locate(BERT_CHINESE)
    ways = {"`bert`": Scorer(bert).predict, "starter": Scorer(STARTER_FOLDER).predict}
    slow = {"pipeline as it comes": peers.stock_pipeline(folder)}
    ways |= slow | {"transformers in bf16, sorted": peers.sorted_torch(folder)}
    if not peers.ON_GPU:
        ways["ONNX Runtime int8, sorted"] = peers.onnx_runtime_int8(folder, scratch)
        ways["OpenVINO int8, sorted"] = peers.openvino_int8(folder, scratch, posts[-32:])
    for score in ways.values():
        score(reviews[-40:])
        score(posts[-1:])
    many = 20 if peers.ON_GPU else 1
    for kind, texts in (
        ("post", posts[:1]),
        ("posts", posts[: 1000 * many]),
        ("long reviews", reviews[: 300 * many]),
    ):
        # The pipeline takes one text at a time, so its speed is the same on a tenth of them.
        rivals = {n: partial(speed, s, texts[:: 10 if n in slow else 1]) for n, s in ways.items()}
        race(f"Scoring {len(texts):,} {kind}, from raw text", rivals, rounds)


def interfaces(data, bert, scratch, rounds):
    import interfaces as product

    posts, reviews = workloads(data)
    comments = read_split(data, "weibo-unlabelled", "all").texts[:100_000]
    dev = read_split(data, "smp2020-usual", "dev")
    few = Split(dev.texts[:40], dev.labels[:40])
    sizes = {
        "1 post": posts[:1],
        "1,000 posts": posts[:1000],
        "1,000 reviews": reviews[:1000],
        "100,000 comments": comments,
    }
    with product.running_prefect(scratch) as api:
        for folder in (STARTER_FOLDER, bert):
            # On a CPU, BERT-base would take minutes for each of the larger two.
            chosen = dict(list(sizes.items())[: 2 if folder == bert and not peers.ON_GPU else None])
            with product.interfaces(folder, few, scratch, api) as ways:
                print(f"\n{folder.name}: seconds, one timing each\n")
                print(f"| | {' | '.join(chosen)} |\n|{'---|' * (len(chosen) + 1)}")
                for name, score in ways.items():
                    score(reviews[-3:])
                    score(posts[-1:])
                    seconds = (f"{timed(score, texts):.3f}" for texts in chosen.values())
                    print(f"| {name} | {' | '.join(seconds)} |", flush=True)
                ways["flow"]([])
                print(f"\n`run` with nothing new: {timed(ways['flow'], []):.1f} s", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (training, scoring, interfaces)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("bert", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    for part in given.only:
        with tempfile.TemporaryDirectory() as temporary:
            parts[part](given.data, given.bert, Path(temporary), given.rounds)
