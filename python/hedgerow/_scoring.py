"""The way from a caller's rows to the native predictor.

Single rows and CSR matrices take short cuts. Whatever those decline becomes a Dataset, which gives
the same predictions or says what is wrong.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from hedgerow import _core
from hedgerow.dataset import read

if TYPE_CHECKING:
    import numpy as np
    import numpy.typing as npt

    Scores = npt.NDArray[np.float64]

# Fewer rows are scored before another thread could start.
_ROWS_FOR_THREADS = 512


def _try_array(model: _core.Model, array: Any, raw: bool) -> Scores | None:
    if array.ndim != 2 or len(array) != 1 or array.dtype.kind not in "biuf":
        return None
    if array.dtype.char in "fd" and array.dtype.isnative and array.flags.aligned:
        return model.try_reals(array, raw)
    return model.try_values(array.tolist()[0], raw)


def _try_pandas(model: _core.Model, frame: Any, raw: bool) -> Scores | None:
    if len(frame) != 1 or not frame.columns.is_unique:
        return None
    values = frame.to_numpy(object).tolist()[0]
    return model.try_record(dict(zip(frame.columns.tolist(), values, strict=True)), raw)


def _try_polars(model: _core.Model, frame: Any, raw: bool) -> Scores | None:
    return model.try_record(frame.row(0, named=True), raw) if len(frame) == 1 else None


def _try_csr(model: _core.Model, matrix: Any, raw: bool, threads: int) -> Scores | None:
    if matrix.format != "csr" or matrix.ndim != 2 or len(matrix.indptr) != matrix.shape[0] + 1:
        return None
    values = matrix.data
    if values.dtype.char not in "?bBhHiIlfd" or not values.dtype.isnative:
        return None
    return model.try_csr(matrix.shape[1], matrix.indptr, matrix.indices, values, raw, threads)


# By module and class, so that no library is imported for the sake of a test.
_SINGLE_ROWS: dict[tuple[str, str], Callable[[_core.Model, Any, bool], Scores | None]] = {
    ("builtins", "dict"): _core.Model.try_record,
    ("numpy", "ndarray"): _try_array,
    ("pandas", "DataFrame"): _try_pandas,
    ("pandas.core.frame", "DataFrame"): _try_pandas,
    ("polars.dataframe.frame", "DataFrame"): _try_polars,
}


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | bytes) or not isinstance(value, Iterable)


def as_table(data: Any) -> Any:
    """A dict of scalars is one row."""
    is_record = isinstance(data, dict) and not hasattr(data, "tocsr")
    if is_record and all(map(_is_scalar, data.values())):
        return {name: [value] for name, value in data.items()}
    return data


def predict(model: _core.Model, data: Any, raw: bool, threads: int | None) -> Scores:
    raw, threads = bool(raw), threads or 0
    try_row = _SINGLE_ROWS.get((type(data).__module__, type(data).__name__))
    if try_row and threads >= 0 and (scores := try_row(model, data, raw)) is not None:
        return scores
    is_sparse = hasattr(type(data), "tocsr")
    if is_sparse and (scores := _try_csr(model, data, raw, threads)) is not None:
        return scores

    is_shaped = (try_row or is_sparse) and hasattr(data, "shape")
    if is_shaped and threads == 0 and data.shape < (_ROWS_FOR_THREADS,):
        threads = 1
    return model.predict(read(as_table(data))._native, raw, threads)
