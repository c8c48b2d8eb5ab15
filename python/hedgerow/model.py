"""Trained models."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from hedgerow import _core
from hedgerow._scoring import predict
from hedgerow.dataset import read
from hedgerow.errors import UsageError

if TYPE_CHECKING:
    import numpy as np
    import numpy.typing as npt

# The names under which arrays join a table.
LABEL = "(label)"
WEIGHT = "(weight)"


def _class_value(text: str, kind: str) -> bool | int | float | str:
    if kind == "boolean":
        return text == "true"
    if kind == "number":
        return int(text) if text.lstrip("-").isdigit() else float(text)
    return text


class Model:
    """Boosted trees with their encoding. They score raw data, matching columns by name."""

    def __init__(self, native: _core.Model) -> None:
        self._native = native
        self._facts = native.describe()

    @property
    def objective(self) -> str:
        return str(self._facts["objective"])

    @property
    def classes(self) -> list[bool | int | float | str] | None:
        """A classifier's classes, sorted. The second is positive, unless `positive_class` says."""
        kind = self._facts["label_kind"]
        return [_class_value(text, kind) for text in self._facts["classes"]] or None

    @property
    def feature_names(self) -> list[str]:
        return list(self._facts["features"])

    @property
    def trees(self) -> int:
        return int(self._facts["trees"])

    @property
    def history(self) -> dict[str, list[float]]:
        """The validation metric after each round, rounds past the best one included."""
        return {name: list(values) for name, values in self._facts["history"].items()}

    def predict(
        self, data: Any, *, raw: bool = False, threads: int | None = None
    ) -> npt.NDArray[np.float64]:
        """For each row: the value, the positive class's probability, or each of many classes'.

        `raw` gives the scores before the link function: log-odds, for two classes.
        """
        return predict(self._native, data, raw, threads)

    def evaluate(
        self, data: Any, *, label: Any = None, weight: Any = None, threads: int | None = None
    ) -> dict[str, float]:
        """The row count and the exact metrics.

        `label` is an array, for data that lacks the label's column. `weight` is a column's name or
        an array; without it, every row counts the same.
        """
        dataset = read(data)
        if label is not None:
            name = self._facts["label"]
            if isinstance(label, str) or name in dataset.columns:
                raise UsageError(f"label takes an array, for data that has no column {name!r}")
            dataset = dataset._with_column(name, label)
        if weight is not None and not isinstance(weight, str):
            dataset, weight = dataset._with_column(WEIGHT, weight), WEIGHT
        return self._native.evaluate(dataset._native, weight or "", threads or 0)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model. An existing file is replaced only once the new one is whole."""
        self._native.save(os.fsencode(path))

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (self._native.to_bytes(),)

    def __repr__(self) -> str:
        features = len(self._facts["features"])
        return f"<hedgerow.Model: {self.objective}, {self.trees} trees, {features} features>"


def _from_bytes(stored: bytes) -> Model:
    return Model(_core.model_from_bytes(stored))


def load_model(path: str | os.PathLike[str]) -> Model:
    """Opens a file that `Model.save` or `hedgerow train` wrote."""
    return Model(_core.load_model(os.fsencode(path)))
