"""The grid of training benchmarks: each case's data, and the trees to be grown on it."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn import metrics

import generate


@dataclass(frozen=True)
class Settings:
    trees: int = 100
    max_depth: int | None = None
    max_leaves: int | None = None
    splits: str = "set"
    objective: str = "logistic"
    row_sample: float = 1
    column_sample: float = 1
    threads: int = 0


@dataclass(frozen=True)
class Rows:
    x: Any  # an Arrow table or a CSR matrix, until a contender encodes it
    y: Any
    weight: Any = None
    group: Any = None  # of each row

    def __getitem__(self, rows: slice) -> "Rows":
        parts = self.x, self.y, self.weight, self.group
        return Rows(*(None if part is None else part[rows] for part in parts))


@dataclass(frozen=True)
class Case:
    make: Callable[[int, int], Any]
    rows: int
    settings: Settings


_MIDDLING = Settings(max_leaves=127)
CASES = {
    "airline-depth": Case(generate.flights, 10_000_000, Settings(max_depth=10, splits="one_hot")),
    "airline-leaves": Case(generate.flights, 10_000_000, Settings(max_leaves=512)),
    "dense": Case(generate.dense, 5_000_000, Settings(max_leaves=255)),
    "wide": Case(generate.wide, 200_000, Settings(trees=50, max_depth=8)),
    "small": Case(generate.small, 30_000, Settings(trees=300, max_leaves=31)),
    "regression": Case(
        generate.regression, 2_000_000, dataclasses.replace(_MIDDLING, objective="squared_error")
    ),
    "classes": Case(
        generate.classes, 500_000, Settings(trees=50, max_leaves=63, objective="softmax")
    ),
    "ranking": Case(
        generate.ranking, 1_000_000, dataclasses.replace(_MIDDLING, objective="lambdarank")
    ),
    "weights": Case(generate.weighted, 2_000_000, _MIDDLING),
    "sampling": Case(
        generate.dense, 2_000_000, dataclasses.replace(_MIDDLING, row_sample=0.7, column_sample=0.8)
    ),
    "sparse": Case(generate.counts, 1_000_000, Settings(max_leaves=63)),
}


def as_rows(data: Any, label: str = generate.LABEL) -> Rows:
    """Text becomes dictionary codes, and a label that is text says whether it is the last class."""
    if isinstance(data, tuple):
        return Rows(data[0], data[1].astype("float32"))
    y = data[label]
    if pa.types.is_string(y.type) or pa.types.is_large_string(y.type):
        y = pc.equal(y, pc.max(y))
    extras = [name for name in (generate.WEIGHT, generate.GROUP) if name in data.column_names]
    table = data.drop_columns([label, *extras]).unify_dictionaries().combine_chunks()
    for i, field in enumerate(table.schema):
        if pa.types.is_string(field.type) or pa.types.is_large_string(field.type):
            table = table.set_column(i, field.name, table.column(i).dictionary_encode())
    return Rows(
        table, y.to_numpy().astype("float32"), **{name: data[name].to_numpy() for name in extras}
    )


def measure(objective: str, test: Rows, predictions: Any) -> str:
    if objective == "logistic":
        return f"AUC {metrics.roc_auc_score(test.y, predictions):.4f}"
    if objective == "softmax":
        return f"log loss {metrics.log_loss(test.y, predictions):.4f}"
    if objective == "squared_error":
        return f"RMSE {metrics.root_mean_squared_error(test.y, predictions):.4f}"
    starts = np.flatnonzero(np.diff(test.group)) + 1
    groups = zip(np.split(2**test.y - 1, starts), np.split(predictions, starts), strict=True)
    return (
        f"NDCG {np.mean([metrics.ndcg_score([g], [p], k=10) for g, p in groups if len(g) > 1]):.4f}"
    )
