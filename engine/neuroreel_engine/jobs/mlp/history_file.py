"""The columns of `history.csv`."""

from typing import Any

from numpy.typing import NDArray

from neuroreel_engine.mlp.history import History

HISTORY_FILE = "history.csv"


def history_columns(history: History) -> dict[str, NDArray[Any]]:
    quality = "accuracy" if history.rmse is None else "r2"
    columns = {
        "step": history.steps,
        "loss": history.loss,
        "rmse": history.rmse,
        quality: history.quality,
        "test_loss": history.test_loss,
        "test_rmse": history.test_rmse,
        f"test_{quality}": history.test_quality,
    }
    return {name: values for name, values in columns.items() if values is not None}
