"""The libraries under test, each in every mode that might be its fastest."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import scipy.sparse

Array = npt.NDArray[Any]

BINS = 255
LEAF_ROWS = 20


@dataclass(frozen=True)
class Settings:
    trees: int
    learning_rate: float
    max_depth: int | None
    max_leaves: int | None
    splits: str
    threads: int


@dataclass(frozen=True)
class Fit:
    predict: Callable[[Any], Array]
    binning_seconds: float = 0  # where the library lets it be timed apart


@dataclass(frozen=True)
class Contender:
    library: str
    mode: str
    encode: Callable[[pa.Table], Any]  # not timed
    fit: Callable[[Any, Array, list[int], Settings], Fit]


def category_positions(table: pa.Table) -> list[int]:
    return [i for i, field in enumerate(table.schema) if pa.types.is_dictionary(field.type)]


def _values(column: pa.ChunkedArray) -> Array:
    array = column.combine_chunks()
    numbers = array.indices if pa.types.is_dictionary(array.type) else array
    return np.asarray(numbers.to_numpy(zero_copy_only=False), np.float32)


def _codes(table: pa.Table) -> Array:
    return np.column_stack([_values(column) for column in table.columns])


def _one_hot(table: pa.Table) -> scipy.sparse.csr_matrix:
    values = _codes(table)
    indices = np.zeros(values.shape, np.int32)
    width = 0
    categories = category_positions(table)
    for i, column in enumerate(table.columns):
        indices[:, i] = width
        if i in categories:
            indices[:, i] += np.nan_to_num(values[:, i]).astype(np.int32)
            values[:, i] = ~np.isnan(values[:, i])
        width += len(column.chunk(0).dictionary) if i in categories else 1
    starts = np.arange(len(table) + 1) * table.num_columns
    return scipy.sparse.csr_matrix((values.ravel(), indices.ravel(), starts), (len(table), width))


def _hedgerow(x: Any, y: Array, _categories: list[int], settings: Settings) -> Fit:
    import hedgerow as hr

    model = hr.train(
        x,
        label=y,
        trees=settings.trees,
        learning_rate=settings.learning_rate,
        max_depth=settings.max_depth,
        max_leaves=settings.max_leaves,
        categorical_splits=settings.splits,
        max_bins=BINS,
        min_leaf_rows=LEAF_ROWS,
        threads=settings.threads,
        verbose=False,
    )
    return Fit(model.predict)


def _lightgbm(
    x: Any, y: Array, categories: list[int], settings: Settings, mode: dict[str, bool]
) -> Fit:
    import lightgbm

    parameters = {
        "objective": "binary",
        "learning_rate": settings.learning_rate,
        "max_depth": settings.max_depth or -1,
        "num_leaves": settings.max_leaves or 2 ** (settings.max_depth or 0),
        "max_bin": BINS,
        "min_data_in_leaf": LEAF_ROWS,
        "max_cat_to_onehot": 2**30 if settings.splits == "one_hot" else 4,
        "num_threads": settings.threads,
        "verbose": -1,
        **mode,
    }
    start = time.perf_counter()
    categories = [] if scipy.sparse.issparse(x) else categories
    data = lightgbm.Dataset(x, y, categorical_feature=categories, params=parameters).construct()
    binning = time.perf_counter() - start
    model = lightgbm.train(parameters, data, settings.trees)
    return Fit(lambda test: np.asarray(model.predict(test)), binning)


def _xgboost(x: Any, y: Array, categories: list[int], settings: Settings) -> Fit:
    import xgboost

    parameters = {
        "objective": "binary:logistic",
        "eta": settings.learning_rate,
        "max_depth": settings.max_depth or 0,
        "max_leaves": settings.max_leaves or 0,
        "grow_policy": "lossguide" if settings.max_leaves else "depthwise",
        "max_bin": BINS,
        "max_cat_to_onehot": 2**30 if settings.splits == "one_hot" else 4,
        "nthread": settings.threads,
    }
    start = time.perf_counter()
    types = ["c" if i in categories else "q" for i in range(x.shape[1])]
    data = xgboost.QuantileDMatrix(
        x,
        y,
        feature_types=None if scipy.sparse.issparse(x) else types,
        enable_categorical=True,
        max_bin=BINS,
        nthread=settings.threads,
    )
    binning = time.perf_counter() - start
    return Fit(xgboost.train(parameters, data, settings.trees).inplace_predict, binning)


def contenders(expandable: bool) -> list[Contender]:
    """`expandable` says that one-hot columns would give the same splits as category codes."""
    encodings: dict[str, Callable[[pa.Table], Any]] = {"matrix": _codes}
    if expandable:
        encodings["one-hot CSR"] = _one_hot
    result = [Contender("hedgerow", "table", lambda table: table, _hedgerow)]
    for name, encode in encodings.items():
        for layout in ("row", "col"):
            forced = {f"force_{layout}_wise": True}
            plain = partial(_lightgbm, mode=forced)
            quantized = partial(_lightgbm, mode={**forced, "use_quantized_grad": True})
            mode = f"{name}, {layout}-wise"
            result.append(Contender("LightGBM", mode, encode, plain))
            result.append(Contender("LightGBM quantized", mode, encode, quantized))
        result.append(Contender("XGBoost", name, encode, _xgboost))
    return result
