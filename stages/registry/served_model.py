"""The model as MLflow loads and serves it. MLflow stores this file, so nothing is pickled."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext

from weibo_mood.stages.scoring.scorer import Scorer


class MoodModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.scorer = Scorer(Path(context.artifacts["model"]))

    def predict(
        self, context: PythonModelContext, model_input: pd.DataFrame, params: Any = None
    ) -> pd.DataFrame:
        texts = model_input["text"] if "text" in model_input else model_input.iloc[:, 0]
        rows = self.scorer.predict([None if pd.isna(text) else text for text in texts])
        columns = ["mood", "confidence", *(f"p_{label}" for label in self.scorer.labels)]
        answers = pd.DataFrame(rows, index=model_input.index, columns=columns)
        # JSON has no NaN, so a batch with an unreadable text carries None instead.
        unread = answers.isna()
        return answers.astype(object).mask(unread, None) if unread.any(axis=None) else answers


set_model(MoodModel())
