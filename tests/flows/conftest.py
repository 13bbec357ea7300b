import pytest
from samples import LEARNS_QUICKLY, make_rows, write_csv
from waiting import post


@pytest.fixture(autouse=True)
def _one_prefect_server(prefect_api, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", prefect_api)


@pytest.fixture
def moods_file(tmp_path):
    return write_csv(tmp_path / "moods.csv", make_rows(800))


@pytest.fixture(scope="session")
def tiny(tiny_encoder):
    """Options for a network that trains in a second."""
    changes = {**LEARNS_QUICKLY, "epochs": 2}
    return ["--encoder", tiny_encoder, *(f"--set={key}={value}" for key, value in changes.items())]


@pytest.fixture
def prefect(prefect_api):
    """Reads Prefect's API: `prefect("task_runs", flow_runs={...})`."""

    def read(kind, api=prefect_api, **filters):
        return post(f"{api}/{kind}/filter", filters)

    return read
