"""Does a cleaning step cost accuracy on dev? And how many texts have an unknown token?

python benchmarks/cleaning.py DATA   (with smp2020-usual and smp2020-virus)
"""

import sys
import tempfile
from dataclasses import fields, replace
from pathlib import Path

from tokenizers import Tokenizer

from weibo_mood.keys import text_key
from weibo_mood.settings import Gate
from weibo_mood.stages.evaluation.gate import judge
from weibo_mood.stages.models.hub import locate
from weibo_mood.stages.models.variants import BASELINE, BERT_CHINESE, VARIANTS
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.text.prepare import prepare
from weibo_mood.stages.training.data import Examples, Split
from weibo_mood.stages.training.fit import fit
from weibo_mood.stages.training.public_files import read_split
from weibo_mood.text_settings import TextSettings

STEPS = [field.name for field in fields(TextSettings) if field.default is True]
WITHOUT = {step: TextSettings(**{step: False}) for step in STEPS} | {
    "truncation": TextSettings(max_tokens=100_000),
    "every step": TextSettings(max_tokens=100_000, **dict.fromkeys(STEPS, False)),
}


def dev_guesses(examples: Examples, text: TextSettings) -> list[str | None]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "model")
        fit(replace(VARIANTS[BASELINE], text=text), examples, folder, Path(scratch, "checkpoint"))
        scorer = Scorer(folder)
        return scorer.moods(scorer.probabilities(examples.dev.texts))


def main(data: Path) -> None:
    tokenizer = Tokenizer.from_file(str(locate(BERT_CHINESE) / "tokenizer.json"))
    for name in ("smp2020-usual", "smp2020-virus"):
        train, dev = read_split(data, name, "train"), read_split(data, name, "dev")
        cleaned = [prepare(text, TextSettings()).text for text in train.texts]
        for form, texts in (("raw", train.texts), ("clean", cleaned)):
            unknown = sum("[UNK]" in row.tokens for row in tokenizer.encode_batch(texts))
            print(f"{name}: {unknown / len(texts):.1%} of {form} train texts have an [UNK]")

        held_out = set(map(text_key, dev.texts))
        rows = zip(train.texts, train.labels, strict=True)
        kept = [row for row in rows if text_key(row[0]) not in held_out]
        examples = Examples(name, Split(*map(list, zip(*kept, strict=True))), dev, dev)
        default = dev_guesses(examples, TextSettings())
        for step, text in WITHOUT.items():
            verdict = judge(dev.labels, default, dev_guesses(examples, text), 1, Gate())
            print(f"  with {step} against without: {verdict.reason.replace('test', 'dev')}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
