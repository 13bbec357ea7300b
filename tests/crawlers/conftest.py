from contextlib import ExitStack

import pytest

from weibo_mood.crawlers.stand_in import StandIn
from weibo_mood.warehouse.store import Warehouse


@pytest.fixture
def serve():
    """Starts a stand-in, which then has its base URL as `.url`."""
    with ExitStack() as stack:

        def start(corpus, **options):
            server = StandIn(corpus, **options)
            server.url = stack.enter_context(server.serving())
            return server

        yield start


@pytest.fixture
def query(workspace):
    def rows(sql):
        with Warehouse(workspace).connect() as connection:
            return connection.execute(sql).fetchall()

    return rows


@pytest.fixture
def stored_ids(query):
    """Sorted, and with any repeats."""
    return lambda: sorted(int(mid) for (mid,) in query("SELECT id FROM texts"))
