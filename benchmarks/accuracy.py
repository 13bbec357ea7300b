"""The experiments behind docs/accuracy.md.

python benchmarks/accuracy.py DATA levers      each lever on a shallow BERT, over seeds, on dev
python benchmarks/accuracy.py DATA few-rows    the starter and BERT-base on 500 labelled rows
python benchmarks/accuracy.py DATA other-sets  the untouched starter beside SnowNLP

DATA holds the public sets as <set>/<split>.csv.gz. It needs the `benchmarks` extra.
"""

import argparse
import random
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from race import timed

from weibo_mood.stages.evaluation.evaluate import has_learnt
from weibo_mood.stages.evaluation.metrics import measure
from weibo_mood.stages.models.recipes import RECIPES, Recipe
from weibo_mood.stages.models.starter import STARTER_FOLDER
from weibo_mood.stages.models.variants import BASELINE, STUDENT, VARIANTS
from weibo_mood.stages.scoring.polarity import folding
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.training.data import Examples, Split
from weibo_mood.stages.training.fit import fit
from weibo_mood.stages.training.public_files import keys_of, read_examples, read_split, without

PLAIN = Recipe(layer_decay=1, frozen_share=0)
LEVERS = {
    "plain": {},
    "layer-wise rates": {"layer_decay": 0.9},
    "frozen lower layers": {"frozen_share": 0.34},
    "FGM": {"adversarial": 1},
    "weight averaging": {"averaging": 0.2},
    "class weights": {"balance": 0.5},
    "masked words": {"pretrain_epochs": 1},
    "a second data set": {},
}


def sample(split, count, seed):
    rows = random.Random(seed).sample(range(len(split.texts)), min(count, len(split.texts)))
    return Split([split.texts[row] for row in rows], [split.labels[row] for row in rows])


def macro_f1(scorer, split, probabilities=None):
    if probabilities is None:
        probabilities = scorer.probabilities(split.texts)
    return measure(split.labels, scorer.moods(probabilities), scorer.labels)["macro_f1"]


def row(name, *cells):
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def levers(given, scratch):
    usual = read_examples(given.data, ["smp2020-usual"], "six-moods")
    barred = keys_of(usual.dev.texts + usual.test.texts)
    virus = without(read_split(given.data, "smp2020-virus", "train"), barred)
    pool = without(sample(read_split(given.data, "weibo-unlabelled", "all"), given.rows, 0), barred)
    scores = {}
    for name in given.only or [*LEVERS, "default", "best", "Trainer"]:
        answers, seconds = [], []
        for seed in range(given.seeds):
            train = sample(usual.train, given.rows, 0)
            if name == "Trainer":
                scores.setdefault(name, []).append(
                    _trainer_f1(train, usual.dev, given, seed, scratch)
                )
                continue
            if name == "a second data set":
                more = sample(virus, given.rows * len(virus.texts) // len(usual.train.texts), 0)
                train = Split(train.texts + more.texts, train.labels + more.labels)
            recipe = RECIPES.get(name) or replace(PLAIN, epochs=2, **LEVERS[name])
            recipe = replace(recipe, depth=given.depth, learning_rate=given.rate, seed=seed)
            variant = replace(VARIANTS["bert"], recipe=recipe)
            examples = replace(usual, train=train, unlabelled=pool.texts)
            folder = scratch / f"{name}-{seed}"
            fit(variant, examples, folder, scratch / "state.pt", compiled=False)
            scorer = Scorer(folder)
            answers.append(scorer.probabilities(usual.dev.texts))
            seconds.append(scorer.info.training["seconds"])
            scores.setdefault(name, []).append(macro_f1(scorer, usual.dev, answers[-1]))
        each = ", ".join(f"{score:.4f}" for score in scores[name])
        row(
            name,
            f"{np.mean(scores[name]):.4f}",
            each,
            f"{np.mean(seconds):.0f} s" if seconds else "",
        )
        if name == "plain":
            together = macro_f1(scorer, usual.dev, np.exp(np.log(answers).mean(0)))
            row("those seeds as an ensemble", f"{together:.4f}", "", f"{sum(seconds):.0f} s")


def _trainer_f1(train, dev, given, seed, scratch):
    """transformers' Trainer on the same cleaned rows, at the same rate and schedule."""
    import peers

    from weibo_mood.stages.models.hub import locate
    from weibo_mood.stages.text.prepare import prepare

    bert, labels = VARIANTS["bert"], sorted(set(train.labels))
    texts, dev_texts = ([prepare(t, bert.text).text for t in part.texts] for part in (train, dev))
    trainer = peers.trainer(
        locate(bert.encoder),
        texts,
        [labels.index(label) for label in train.labels],
        scratch,
        depth=given.depth,
        seed=seed,
        bf16=True,
        train_sampling_strategy="group_by_length",
        num_train_epochs=2,
        learning_rate=given.rate,
        warmup_steps=PLAIN.warmup,
        weight_decay=PLAIN.weight_decay,
    )
    trainer.train()
    trainer.args.train_sampling_strategy = "random"  # Or `predict` would reorder its rows too.
    ids = trainer.processing_class(dev_texts, **peers.CUT)["input_ids"]
    order = np.argsort([len(text) for text in ids])
    guesses = trainer.predict([{"input_ids": ids[n]} for n in order]).predictions.argmax(1)
    return measure([dev.labels[n] for n in order], [labels[n] for n in guesses], labels)["macro_f1"]


def few_rows(given, scratch):
    """400 of the 500 rows train, and 100 are dev. Test is a sample of the published test set."""
    test = sample(read_split(given.data, "nlpcc2014-emotion", "test"), given.rows, 0)
    whole = without(read_split(given.data, "nlpcc2014-emotion", "train"), keys_of(test.texts))
    for name in given.only or (BASELINE, STUDENT, "bert"):
        for seed in range(given.seeds):
            rows = sample(whole, 500, seed)
            train, dev = (
                Split(rows.texts[at], rows.labels[at]) for at in (slice(400), slice(400, None))
            )
            recipe = PLAIN if name == "bert" else VARIANTS[name].recipe
            variant = replace(VARIANTS[name], recipe=replace(recipe, seed=seed))
            folder = scratch / f"{name}-{seed}"
            examples = Examples("eight", train, dev, test)
            # Plain BERT-base is not compiled, which spares it that time and int8's rounding.
            train_it = partial(fit, compiled=name != "bert")
            seconds = timed(train_it, variant, examples, folder, scratch / "s.pt")
            row(name, f"seed {seed}", f"{macro_f1(Scorer(folder), test):.4f}", f"{seconds:.1f} s")


def other_sets(given, _):
    """Positive against negative, on the rows whose label is one or the other."""
    from snownlp import SnowNLP

    starter = Scorer(STARTER_FOLDER).answering("polarity")
    for name, part in (
        ("smp2020-virus", "dev"),
        ("nlpcc2013", "test"),
        ("nlpcc2014-emotion", "test"),
        ("four-moods", "all"),
        ("weibo-senti-100k", "test"),
        ("nlpcc2014-reviews", "test"),
        ("chnsenticorp", "test"),
    ):
        split = read_split(given.data, name, part)
        kinds = np.array(starter.labels)[folding(split.labels).argmax(1)]
        # The starter's checkpoint was chosen on virus dev, but it never trained on it.
        known = has_learnt(starter, split.texts) & (name != "smp2020-virus")
        kept = [n for n in np.flatnonzero((kinds != "neutral") & ~known) if split.texts[n].strip()]
        rows = sample(Split([split.texts[n] for n in kept], kinds[kept].tolist()), given.rows, 0)
        negative, _, positive = starter.probabilities(rows.texts).T
        leanings = positive - negative, [SnowNLP(text).sentiments - 0.5 for text in rows.texts]
        cells = []
        for leaning in leanings:
            guesses = [
                None if np.isnan(x) else "positive" if x > 0 else "negative" for x in leaning
            ]
            cells.append(
                f"{measure(rows.labels, guesses, ['negative', 'positive'])['macro_f1']:.3f}"
            )
        row(f"{name} {part}", f"{len(rows.texts):,}", *cells)


if __name__ == "__main__":
    experiments = {"levers": levers, "few-rows": few_rows, "other-sets": other_sets}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("experiment", choices=experiments)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--depth", type=int, default=3)
    parser.add_argument("--rate", type=float, default=PLAIN.learning_rate)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", nargs="+")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        experiments[arguments.experiment](arguments, Path(temporary))
