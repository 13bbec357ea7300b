import random

from weibo_mood.settings import Gate
from weibo_mood.stages.evaluation.gate import judge

RULES = Gate()
TRUTH = list("abc") * 200


def guesses(right, seed, truth=TRUTH):
    chance = random.Random(seed)
    return [label if chance.random() < right else chance.choice("abc") for label in truth]


def test_a_clearly_better_challenger_wins_and_a_worse_one_loses():
    good, poor = guesses(0.8, 1), guesses(0.6, 2)
    assert judge(TRUTH, good, poor, 1, RULES).promote
    verdict = judge(TRUTH, poor, good, 1, RULES)
    assert not verdict.promote and "it is worse" in verdict.reason


def test_pairing_detects_a_small_steady_gain():
    champion = guesses(0.6, 1)
    challenger = [*TRUTH[:45], *champion[45:]]
    assert judge(TRUTH, challenger, champion, 1, RULES).promote


def test_luck_rarely_wins():
    wins = sum(
        judge(TRUTH, guesses(0.7, seed), guesses(0.7, -seed), 1, RULES).promote
        for seed in range(1, 101)
    )
    assert wins <= 6


def test_an_equal_model_wins_only_if_it_is_much_faster():
    same = guesses(0.8, 1)
    assert not judge(TRUTH, same, same, 2, RULES).promote
    assert judge(TRUTH, same, same, 20, RULES).promote
    assert not judge(TRUTH, guesses(0.7, 1), same, 20, RULES).promote


def test_too_few_rows_keep_the_champion():
    verdict = judge(TRUTH[:49], TRUTH[:49], ["a"] * 49, 1, RULES)
    assert not verdict.promote and "only 49 test rows" in verdict.reason


def test_a_better_average_does_not_excuse_a_collapsed_class():
    truth = list("abcdefgh") * 100
    challenger = ["a" if label == "h" else label for label in truth]
    verdict = judge(truth, challenger, guesses(0.5, 1, truth), 1, RULES)
    assert not verdict.promote and "class h has collapsed" in verdict.reason


def test_guessing_does_not_beat_a_champion_on_shuffled_labels():
    verdict = judge(TRUTH, guesses(0, 1), ["a"] * len(TRUTH), 1, RULES)
    assert not verdict.promote and "no better than guessing" in verdict.reason


def test_a_gain_on_the_newest_rows_is_not_lost_among_the_old():
    old_rows = TRUTH * 5
    truth, recent = old_rows + TRUTH[:90], range(len(old_rows), len(old_rows) + 90)
    champion = guesses(0.7, 1, old_rows) + guesses(0.2, 1, TRUTH[:90])
    challenger = guesses(0.7, 4, old_rows) + guesses(0.8, 2, TRUTH[:90])
    assert not judge(truth, challenger, champion, 1, RULES).promote
    assert "90 newest test rows" in judge(truth, challenger, champion, 1, RULES, recent).reason
    forgetful = guesses(0.6, 4, old_rows) + TRUTH[:90]
    assert not judge(truth, forgetful, champion, 1, RULES, recent).promote


def test_learning_only_the_mix_of_a_shuffled_batch_wins_nothing():
    truth = TRUTH * 5 + list("aaab") * 25
    recent = range(len(truth) - 100, len(truth))
    champion = guesses(0.7, 1, TRUTH * 5) + guesses(0, 1, TRUTH[:100])
    challenger = guesses(0.7, 4, TRUTH * 5) + ["a"] * 100
    assert not judge(truth, challenger, champion, 1, RULES, recent).promote
