"""format_1/ has tiny models that release 0.1.0 saved, and the answers that it gave."""

import json
from pathlib import Path

import numpy as np
import pytest

import weibo_mood

STORED = Path(__file__).with_name("format_1")
ANSWERS = json.loads((STORED / "answers.json").read_bytes())


@pytest.mark.parametrize("name", ANSWERS)
def test_a_released_model_gives_its_old_answers(name):
    found = weibo_mood.load(STORED / name).probabilities(list(ANSWERS[name]))
    np.testing.assert_allclose(found, list(ANSWERS[name].values()), atol=0.005)
