"""Runs rivals in turn, round after round, so that a machine's changing speed hits them alike."""

import time
from statistics import median


def timed(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def race(title, rivals, rounds):
    """Each rival returns texts per second. The first is what the others are set against."""
    speeds = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, run in rivals.items():
            speeds[name].append(run())
    first = next(iter(rivals))
    print(f"\n{title}; median of {rounds} rounds (lowest to highest)\n")
    print(f"| | texts/s | {first} is this many times as fast |\n|---|---|---|")
    for name, own in speeds.items():
        ratios = [ours / theirs for ours, theirs in zip(speeds[first], own, strict=True)]
        print(
            f"| {name} | {_spread(own)} | {'' if name == first else _spread(ratios)} |", flush=True
        )


def _spread(values):
    digits = 0 if median(values) >= 100 else 1 if median(values) >= 10 else 2
    return "{1:,.{0}f} ({2:,.{0}f} to {3:,.{0}f})".format(
        digits, median(values), min(values), max(values)
    )
