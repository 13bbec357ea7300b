"""What the page's choice of texts is worth, how well it finds wrong labels, and its speed.

python benchmarks/labelling.py choice DATA [--seeds 5] [--judge test]
python benchmarks/labelling.py doubts DATA
python benchmarks/labelling.py speed TEXTS

DATA is a folder with train.csv.gz, dev.csv.gz and test.csv.gz, such as SMP2020 usual. TEXTS is any
large file that `import` reads. A published label stands in for each answer of a person.
"""

import argparse
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import httpx
import pyarrow as pa
from scipy import stats

from weibo_mood.keys import text_key
from weibo_mood.stages.evaluation.metrics import measure
from weibo_mood.stages.ingest.importer import import_files
from weibo_mood.stages.ingest.labelled import read_labelled
from weibo_mood.stages.ingest.options import NONE, ImportOptions, ReadOptions
from weibo_mood.stages.ingest.writer import write_table
from weibo_mood.stages.labels.desk import Desk
from weibo_mood.stages.labels.lookahead import score_sample
from weibo_mood.stages.labels.scheme import Request
from weibo_mood.stages.models.variants import BASELINE, VARIANTS
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.training.data import Examples, Split
from weibo_mood.stages.training.fit import fit
from weibo_mood.warehouse import labelling
from weibo_mood.workspace import Workspace

BUDGET, FIRST_ROUND, TEXTS_PER_REPLY = 1000, 200, 20
# After how many labels the person retrains.
PLANS = {"page, retrained once": {FIRST_ROUND}, "page, retrained every 200": {200, 400, 600, 800}}


def read(data, split):
    return list(zip(*read_labelled(data / f"{split}.csv.gz", ReadOptions()), strict=True))


def workspace_with(folder, **columns):
    write_table(pa.table(columns), folder / "pool.parquet")
    workspace = Workspace.at(folder / "home")
    import_files(workspace, [folder / "pool.parquet"])
    return workspace


def trained(folder, label_set, rows):
    """`rows` are (text, label, split)."""
    splits = (
        Split(*map(list, zip(*(row[:2] for row in rows if row[2] == name), strict=True)))
        for name in ("train", "dev", "test")
    )
    model = folder / uuid.uuid4().hex
    fit(VARIANTS[BASELINE], Examples(label_set, *splits), model, folder / "checkpoint")
    return Scorer(model)


def labelled_by_page(desk, truth, folder, retrain_at):
    def examples():
        with desk.warehouse.connect() as connection:
            query = "SELECT text, label, split FROM examples ORDER BY text_id"
            return connection.execute(query).fetchall()

    for given in range(0, BUDGET, TEXTS_PER_REPLY):
        if given in retrain_at:
            desk.scorer = trained(folder, desk.scheme.label_set, examples())
            score_sample(desk, seconds=120)
        answers = {item.text_id: truth[item.text_id] for item in desk.offer("new", TEXTS_PER_REPLY)}
        labelling.add_labels(desk.warehouse, desk.scheme.label_set, answers, "new", str(given))
    return examples()


def choice(arguments, folder):
    judged = read(arguments.data, arguments.judge)
    published = {
        text_key(text) for text, _ in read(arguments.data, "dev") + read(arguments.data, "test")
    }
    # The pool is the published train, with its labels hidden and no copy of a text that judges.
    pool = {
        text_key(text): (text, label)
        for text, label in read(arguments.data, "train")
        if text_key(text) not in published
    }
    workspace = workspace_with(folder, text=[text for text, _ in pool.values()])
    request = Request(sorted({label for _, label in pool.values()}))
    with Desk(workspace, request).warehouse.connect() as connection:
        query = "SELECT text_id, key, split FROM texts JOIN clean USING (text_id)"
        stored = connection.execute(f"{query} WHERE dropped IS NULL ORDER BY text_id").fetchall()
    truth = {text_id: pool[key][1] for text_id, key, _ in stored}
    everything = [(*pool[key], split) for _, key, split in stored]

    def macro_f1(rows):
        scorer = trained(folder, "pool", rows)
        guesses = scorer.moods(scorer.probabilities([text for text, _ in judged]))
        return measure([label for _, label in judged], guesses, scorer.labels)["macro_f1"]

    scores = {}
    for seed in range(arguments.seeds):
        drawn = random.Random(seed).sample(everything, 2 * BUDGET)
        in_train = [(text, label, "train") for text, label, _ in drawn[:BUDGET]]
        chosen = {
            "random": drawn[:BUDGET],
            # The page spends a fifth of its labels on dev and test. This spends none.
            "random, all in train (dev given free)": in_train
            + [row for row in drawn[BUDGET:] if row[2] != "train"],
        }
        for plan, retrain_at in PLANS.items():
            home = shutil.copytree(workspace.home, folder / uuid.uuid4().hex)
            desk = Desk(Workspace.at(home), request, seed)
            chosen[plan] = labelled_by_page(desk, truth, folder, retrain_at)
        for plan, rows in chosen.items():
            in_train = sum(split == "train" for *_, split in rows)
            scores.setdefault(plan, []).append((in_train, macro_f1(rows)))
        print(f"Seed {seed}: {[round(s[-1][1], 4) for s in scores.values()]}", file=sys.stderr)

    print(f"Pool: {len(stored):,} texts. Judged on {arguments.judge}: {len(judged):,} rows.")
    print("| choice | in train | macro-F1 | s.d. | gain | 95% interval |\n|" + "---|" * 6)
    by_chance = [score for _, score in scores["random"]]
    for plan, results in scores.items():
        sizes, values = zip(*results, strict=True)
        mean = statistics.mean(values)
        low, high = stats.ttest_ind(values, by_chance, equal_var=False).confidence_interval()
        gain = f"{mean - statistics.mean(by_chance):+.3f} | {low:+.3f} to {high:+.3f}"
        print(
            f"| {plan} | {statistics.mean(sizes):.0f} | {mean:.3f} "
            f"| {statistics.stdev(values):.3f} | {' | ' if plan == 'random' else gain} |"
        )


def doubts(arguments, folder):
    rows = [row for row in dict(read(arguments.data, "train")).items() if row[0].strip()]
    classes, chance = sorted({label for _, label in rows}), random.Random(1)
    print("| labels | offered | spoilt, of the first 50 | of all offered | spoilt ones found |")
    print("|" + "---|" * 5)
    for size in (1000, 5000, len(rows)):
        sample = chance.sample(rows, size)
        spoilt = {
            text: chance.choice([other for other in classes if other != label])
            for text, label in chance.sample(sample, size // 10)
        }
        workspace = workspace_with(
            folder / str(size),
            text=[text for text, _ in sample],
            label=[spoilt.get(text, label) for text, label in sample],
        )
        desk = Desk(workspace, Request())
        with desk.warehouse.connect() as connection:
            train = connection.execute("SELECT text_id, text FROM examples WHERE split = 'train'")
            wrong = {text_id for text_id, text in train.fetchall() if text in spoilt}
        hits = [item.text_id in wrong for item in desk.offer("review", size)]
        print(
            f"| {size:,} | {len(hits):,} | {statistics.mean(hits[:50]):.0%} "
            f"| {statistics.mean(hits):.0%} | {sum(hits) / len(wrong):.0%} |"
        )


def speed(arguments, folder):
    workspace = Workspace.at(folder / "home")
    options = ImportOptions(read=ReadOptions(label_column=NONE))
    [imported] = import_files(workspace, [arguments.data], options)
    command = [sys.executable, "-m", "weibo_mood", "annotate", "--home", workspace.home]
    command += ["--labels", "yes,no", "--label-set", "timed", "--port", "0", "--no-browser"]
    place = {"label_set": "timed", "queue": "new"}
    for start in ("first start, which cleans the texts", "later start"):
        started, times = time.perf_counter(), {"next": [], "label": [], "undo": []}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().strip()
                client = httpx.Client(base_url=f"{address}api/", timeout=60, trust_env=False)

                def timed(route, client=client, times=times, **body):
                    reply = client.post(route, json={**place, **body}).raise_for_status()
                    times[route].append(reply.elapsed.total_seconds())
                    return reply.json()

                items = timed("next")
                print(f"{imported.rows:,} texts, {start}: {time.perf_counter() - started:.1f} s")
                for _ in range(3):
                    for item in items:
                        token = uuid.uuid4().hex
                        timed("label", id=item["id"], label="yes", token=token)
                    timed("undo", token=token)
                    items = timed("next")
            finally:
                server.terminate()
    for route, seconds in times.items():
        print(f"{route}: median {1000 * statistics.median(seconds):.0f} ms")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts = {part.__name__: part for part in (choice, doubts, speed)}
    parser.add_argument("part", choices=parts)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--judge", choices=["dev", "test"], default="test")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[arguments.part](arguments, Path(folder))


if __name__ == "__main__":
    main()
