"""From the data files to the starter's teacher, the starter and their scores.

    python -m weibo_mood.stages.training.make_starter DATA OUT [--teacher-recipe R] [--pool N]

It needs no Prefect, MLflow or DuckDB. Each step keeps its output, so after a kill it goes on.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from weibo_mood.durable import write_json
from weibo_mood.progress import log_to_stderr
from weibo_mood.stages.evaluation.metrics import score_answers
from weibo_mood.stages.models.recipes import RECIPES
from weibo_mood.stages.models.saved import SCORES
from weibo_mood.stages.models.starter import NEW_STUDENT, STARTER, STARTER_LABEL_SET
from weibo_mood.stages.models.variants import STUDENT, VARIANTS
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.text.prepare import prepare
from weibo_mood.stages.training.fit import fit
from weibo_mood.stages.training.public_files import keys_of, read_examples, read_split, without
from weibo_mood.text_settings import TextSettings

LABELLED = ("smp2020-usual", "smp2020-virus")
UNLABELLED = "weibo-unlabelled"


def make_starter(data: Path, out: Path, teacher_recipe: str, pool: int | None) -> None:
    examples = read_examples(data, LABELLED, STARTER_LABEL_SET)
    if not (out / "teacher").exists():
        bert = replace(VARIANTS["bert"], recipe=RECIPES[teacher_recipe])
        fit(bert, examples, out / "teacher", out / "teacher.pt")
    teacher = Scorer(out / "teacher", "teacher")

    if not (out / STARTER).exists():
        splits = (examples.train, examples.dev, examples.test)
        labelled = keys_of(text for split in splits for text in split.texts)
        unlabelled = without(read_split(data, UNLABELLED, "all"), labelled).texts
        student = replace(VARIANTS[STUDENT], name=STARTER, encoder=NEW_STUDENT, teacher="bert")
        student = replace(student, recipe=RECIPES["distil"])
        taught = replace(examples, unlabelled=_shortest(unlabelled, pool))
        fit(student, taught, out / STARTER, out / "starter.pt", teacher)

    usual = read_examples(data, LABELLED[:1], STARTER_LABEL_SET)
    for scorer in (teacher, Scorer(out / STARTER, STARTER)):
        scores = {
            name: score_answers(scorer, split.labels, scorer.probabilities(split.texts))
            for name, split in (("dev", usual.dev), ("test", usual.test))
        }
        write_json(scorer.folder / SCORES, scores)
        for name, found in scores.items():
            print(
                f"{scorer.name} on {LABELLED[0]} {name}: macro-F1 {found['macro_f1']:.4f}, "
                f"accuracy {found['accuracy']:.4f}, "
                f"calibration error {found['calibration_error']:.3f}"
            )


def _shortest(texts: list[str], count: int | None) -> list[str]:
    """The teacher's time goes by the token, so short texts give the most answers for it."""
    lengths = {raw: len(prepare(raw, TextSettings()).text) for raw in texts}
    return sorted(filter(lengths.get, texts), key=lengths.__getitem__)[:count]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of <set>/<split>.csv.gz files")
    parser.add_argument("out", type=Path)
    parser.add_argument("--teacher-recipe", choices=RECIPES, default="default")
    parser.add_argument("--pool", type=int, help="use only this many unlabelled texts")
    log_to_stderr()
    make_starter(**vars(parser.parse_args()))
