"""When the starter takes part in a training run: as the encoder, or as the champion to beat."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from weibo_mood.keys import text_key
from weibo_mood.progress import log
from weibo_mood.settings import Settings
from weibo_mood.stages.evaluation.evaluate import has_learnt
from weibo_mood.stages.models.saved import is_small, read_dev_keys, read_info
from weibo_mood.stages.models.starter import STARTER, STARTER_FOLDER
from weibo_mood.stages.plan import DEFAULT_VARIANT, Choice, leaves_the_model_open
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.text.language import is_english
from weibo_mood.stages.training.data import Examples

# Short comments such as 哈哈哈 turn up in any collection, so a few are bound to be known.
_MOST_ROWS_KNOWN = 0.1


def with_default_encoder(
    settings: Settings, choice: Choice, examples: Examples, champion: Path | None
) -> Choice:
    """Where the user named no model and BERT-base would be slow, start from the starter.

    A large champion is challenged by its like, or new labels would seldom reach a champion.
    """
    if champion and not is_small(read_info(champion)):
        return choice
    if not may_start_from_the_starter(settings, choice, examples.train.texts) or _knows(examples):
        return choice
    log.info(
        "There is no GPU, so this fine-tunes the small starter model. For BERT-base, which is "
        "often more accurate and far slower, add --variant %s.",
        DEFAULT_VARIANT,
    )
    return replace(choice, encoder=STARTER)


def may_start_from_the_starter(settings: Settings, choice: Choice, texts: Sequence[str]) -> bool:
    if not leaves_the_model_open(settings, choice) or settings.ray_address or is_english(texts):
        return False
    from weibo_mood.stages.models.hardware import pick_hardware

    return pick_hardware().device.type == "cpu"


def starter_competes(examples: Examples) -> bool:
    starter = read_info(STARTER_FOLDER)
    task = examples.label_set, set(examples.train.labels)
    same = task == (starter.label_set, set(starter.labels))
    return same and not is_english(examples.train.texts) and not _knows(examples)


def _knows(examples: Examples) -> bool:
    """Whether it has learnt so much of dev or test that it could not be judged on them."""
    starter, dev = Scorer(STARTER_FOLDER), examples.dev.texts
    its_own_dev = np.isin(np.array([*map(text_key, dev)], np.uint64), read_dev_keys(STARTER_FOLDER))
    known = has_learnt(starter, dev) & ~its_own_dev, has_learnt(starter, examples.test.texts)
    return any(rows.mean() > _MOST_ROWS_KNOWN for rows in known)
