"""Spans of time, each from its start up to, but without, its end."""

from collections.abc import Iterable

from weibo_mood.crawlers.times import hour_ceil, hour_floor

Span = tuple[int, int]


def subtract(span: Span, covered: Iterable[Span]) -> list[Span]:
    """What is left of `span`, oldest first."""
    start, end = span
    left = []
    for since, until in sorted(covered):
        if since < until:
            left.append((start, min(since, end)))
            start = max(start, until)
    return [(since, until) for since, until in [*left, (start, end)] if since < until]


def whole_hours(spans: Iterable[Span]) -> list[Span]:
    """The fewest spans of whole hours that hold these, oldest first."""
    merged: list[Span] = []
    for since, until in sorted(spans):
        since, until = hour_floor(since), hour_ceil(until)
        if merged and since <= merged[-1][1]:
            since, previous_until = merged.pop()
            until = max(until, previous_until)
        merged.append((since, until))
    return merged
