"""Made-up files in the layout of the public sets."""

import csv
import gzip


def write_set(folder, name, rows):
    path = folder / f"{name}.csv.gz"
    path.parent.mkdir(parents=True, exist_ok=True)
    with gzip.open(path, "wt", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])


def numbered(counts, form="第{}条评论"):
    labels = [label for label, count in counts.items() for _ in range(count)]
    return [(form.format(number), label) for number, label in enumerate(labels)]
