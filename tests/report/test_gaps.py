from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st
from report.story import FIRST_DAY

from weibo_mood.stages.report.gaps import Gap, find_gaps


def at(hour):
    return FIRST_DAY + timedelta(hours=hour)


def window(since, until, problem=None, dataset="topic"):
    return {"dataset": dataset, "since": at(since), "until": at(until), "problem": problem}


def test_a_later_search_mends_only_what_it_covers_in_its_own_data_set():
    windows = [window(0, 10, "capped"), window(0, 10, dataset="other"), window(2, 4)]
    assert find_gaps(windows, until=at(8)) == [
        Gap("topic", at(0), at(2), "capped"),
        Gap("topic", at(4), at(8), "capped"),
    ]


@given(
    st.lists(st.tuples(st.integers(0, 20), st.integers(1, 6), st.sampled_from([None, "a", "b"])))
)
def test_gaps_are_the_hours_whose_last_search_failed_or_never_ran(searches):
    last = {}
    for start, hours, problem in searches:
        last |= dict.fromkeys(range(start, start + hours), problem or "complete")
    between = range(min(last), max(last)) if last else []
    expected = {h: last.get(h) for h in [*between, *last] if last.get(h) != "complete"}

    gaps = find_gaps([window(start, start + hours, problem) for start, hours, problem in searches])
    found = [(h, gap.problem) for gap in gaps for h in range(30) if gap.since <= at(h) < gap.until]
    assert found == sorted(expected.items())
