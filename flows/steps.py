"""What all tasks share."""

from functools import partial
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.states import State

import weibo_mood.flows.story  # noqa: F401  Sends the log to the UI.
from weibo_mood.flows.outcome import Outcome, problem_from
from weibo_mood.progress import log

# Each stage skips what the workspace already holds under the digest of its inputs. Prefect's own
# cache would go on saying "done" after a file was removed or an import undone.
step = partial(task, cache_policy=NO_CACHE, persist_result=False)


def result_or_problem(state: State, name: str, outcome: Outcome) -> Any:
    """The task's result. If it failed: None, the failure is noted, and the flow can go on."""
    result = state.result(raise_on_failure=False)
    if state.is_completed():
        return result
    outcome.problems.append(problem_from(name, result))
    log.warning("%s failed; going on without it.", name)
    return None
