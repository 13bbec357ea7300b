"""Read the mood of Weibo. `load()` gives a model; the `weibo-mood` command does the rest."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from weibo_mood.stages.scoring.scorer import Scorer

__all__ = ["load"]

# Libraries read these as they are imported, and call home unless they are set.
_NO_CALLS_HOME = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": "",
    "RAY_USAGE_STATS_ENABLED": "0",
    "OPENVINO_TELEMETRY_OPTOUT": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DISABLE_SAFETENSORS_CONVERSION": "1",
}
for _name, _value in _NO_CALLS_HOME.items():
    os.environ.setdefault(_name, _value)


def load(
    model: str | Path | None = None,
    *,
    home: str | Path | None = None,
    label_set: str | None = None,
) -> "Scorer":
    """Load a model by alias, version, `models:/` URI or folder, or `starter`.

    By default it is the workspace's champion, or the starter model where there is none.
    """
    from weibo_mood.stages.registry.lookup import find_model
    from weibo_mood.stages.scoring.scorer import Scorer
    from weibo_mood.workspace import Workspace

    found = find_model(Workspace.at(home), model, label_set)
    return Scorer(found.folder, found.name)
