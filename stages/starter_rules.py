"""When the starter takes part in a training run: as the encoder, or as the champion to beat."""

from dataclasses import replace

from weibo_mood.progress import log
from weibo_mood.settings import Settings
from weibo_mood.stages.evaluation.evaluate import has_learnt
from weibo_mood.stages.models.starter import STARTER, STARTER_FOLDER
from weibo_mood.stages.plan import DEFAULT_VARIANT, Choice, leaves_the_model_open
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.text.language import is_english
from weibo_mood.stages.training.data import Examples

# Short comments such as 哈哈哈 turn up in any collection, so a few are bound to be known.
_MOST_TEST_ROWS_KNOWN = 0.1


def with_default_encoder(settings: Settings, choice: Choice, examples: Examples) -> Choice:
    """Where the user named no model and BERT-base would be slow, start from the starter."""
    if not (may_start_from_the_starter(settings, choice) and _suits(examples)):
        return choice
    log.info(
        "There is no GPU, so this fine-tunes the small starter model. For BERT-base, which is "
        "often more accurate and takes some forty times as long, add --variant %s.",
        DEFAULT_VARIANT,
    )
    return replace(choice, encoder=STARTER)


def may_start_from_the_starter(settings: Settings, choice: Choice) -> bool:
    from weibo_mood.stages.models.hardware import pick_hardware

    here = leaves_the_model_open(settings, choice) and not settings.ray_address
    return here and pick_hardware().device.type == "cpu"


def starter_competes(examples: Examples) -> bool:
    starter = Scorer(STARTER_FOLDER)
    same = examples.label_set == starter.label_set and set(examples.train.labels) == set(
        starter.labels
    )
    return same and _suits(examples)


def _suits(examples: Examples) -> bool:
    """Not for English, nor where it has learnt the test rows and could not be judged."""
    if is_english(examples.train.texts):
        return False
    return has_learnt(Scorer(STARTER_FOLDER), examples.test.texts).mean() <= _MOST_TEST_ROWS_KNOWN
