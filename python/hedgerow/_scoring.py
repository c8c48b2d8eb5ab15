"""The way from a caller's rows to the native predictor."""

from typing import Any

from hedgerow import _core
from hedgerow.dataset import read


def predict(model: _core.Model, data: Any, raw: bool, threads: int | None) -> Any:
    return model.predict(read(data)._native, bool(raw), threads or 0)
