"""Where heavy tasks run: here, one after another, or side by side on a Ray cluster."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from prefect import Task, tags
from prefect.settings import PREFECT_API_URL
from prefect.states import State

from weibo_mood.errors import InputError, WeiboMoodError
from weibo_mood.flows.servers import HOST

Call = dict[str, Any]


class Here:
    """One at a time, so that no two models share a GPU's memory or the cores."""

    shards = 1

    def run(self, task: Task[..., Any], calls: list[Call]) -> Iterator[State]:
        for call in calls:
            yield task(**call, return_state=True)


class Cluster:
    def __init__(self, runner: Any, nodes: list[dict[str, float]]) -> None:
        self._runner = runner
        gpus = int(sum(node.get("GPU", 0) for node in nodes))
        # torch takes every core that it sees, so without GPUs a task takes a whole machine.
        cores = [node["CPU"] for node in nodes if node.get("CPU")]
        self.needs = {"num_gpus": 1} if gpus else {"num_cpus": min(cores, default=1)}
        self.shards = gpus or max(len(cores), 1)

    def run(self, task: Task[..., Any], calls: list[Call]) -> Iterator[State]:
        from prefect_ray.context import remote_options

        # A fresh process for each task gives its GPU memory back.
        asked = (f"{name}={amount:g}" for name, amount in self.needs.items())
        with remote_options(max_calls=1, **self.needs), tags("ray", *asked):
            futures = [self._runner.submit(task, call) for call in calls]
        for future in futures:
            future.wait()
            yield future.state


@contextmanager
def workers(ray_address: str | None) -> Iterator[Here | Cluster]:
    if not ray_address:
        yield Here()
        return
    try:
        import ray
        from prefect_ray import RayTaskRunner
    except ImportError:
        raise InputError(
            'ray_address is set, but Ray is not installed. In the checkout: pip install ".[ray]"'
        ) from None
    try:
        ray.init(ray_address, log_to_driver=False, logging_level=logging.WARNING)
    except ConnectionError as error:
        raise WeiboMoodError(
            f"No Ray cluster answers at {ray_address} ({error}). Start it, or unset ray_address."
        ) from None
    try:
        nodes = [node for node in ray.nodes() if node["Alive"]]
        machines = {node["NodeManagerAddress"] for node in nodes}
        if len(machines) > 1 and urlsplit(PREFECT_API_URL.value()).hostname in (HOST, "localhost"):
            raise InputError(
                "Ray's other machines can't reach a Prefect server on this one's loopback. Set "
                "PREFECT_API_URL to a server that all of them reach."
            )
        with RayTaskRunner() as runner:
            yield Cluster(runner, [node["Resources"] for node in nodes])
    finally:
        ray.shutdown()
