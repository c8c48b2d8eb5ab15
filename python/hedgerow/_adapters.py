"""Hands other libraries' tables and arrays to the native library, by buffer or Arrow stream."""

import os
import sys
from typing import Any

from hedgerow import _core
from hedgerow.errors import DataError, UsageError


def _is_instance(data: object, module: str, name: str) -> bool:
    """Like isinstance, without importing a library that the caller is not using."""
    return module in sys.modules and isinstance(data, getattr(sys.modules[module], name))


def _from_arrow(table: Any) -> _core.Dataset:
    return _core.from_arrow(table.__arrow_c_stream__())


def _numbers(array: Any) -> Any:
    """The array itself, unless its type is one that the native library does not take."""
    import numpy as np

    if array.dtype.kind not in "biuf":
        raise DataError(f"a matrix must hold real numbers, not {array.dtype}")
    dtype = array.dtype.newbyteorder("=")
    if dtype == np.uint64:
        dtype = np.int64 if array.max(initial=0) < 2**63 else np.float64
    elif dtype.kind == "f" and dtype.itemsize != 4:
        dtype = np.float64
    return np.require(array, dtype, "A")


def _from_sparse(matrix: Any) -> _core.Dataset:
    rows, width = matrix.shape
    is_vast = width > _core.most_columns
    lines = matrix.tocsr() if is_vast else matrix.tocsc()
    lines.check_format()
    if not lines.has_canonical_format:
        lines = lines.copy()
        lines.sum_duplicates()
    arrays = lines.indptr.astype("int64"), lines.indices.astype("int64"), _numbers(lines.data)
    return _core.from_vast_csr(width, *arrays) if is_vast else _core.from_csc(rows, *arrays)


def _from_array(data: Any) -> _core.Dataset:
    import numpy as np

    array = np.asanyarray(data)
    if array.dtype.names:
        return adapt_table({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise UsageError(
            "data must be a path, a table or a two-dimensional array, "
            f"not {type(data).__name__} of shape {array.shape}"
        )
    if array.dtype.kind in "OUSM" or _is_instance(array, "numpy.ma", "MaskedArray"):
        return adapt_table({f"x{i}": column for i, column in enumerate(array.T)})
    return _core.from_array(_numbers(np.asarray(array)))


def _arrow_table(data: Any) -> Any:
    import pyarrow as pa

    try:
        if isinstance(data, dict):
            columns = {str(name): _arrow_column(values) for name, values in data.items()}
            return pa.table(columns)
        return pa.Table.from_pandas(data, preserve_index=False, nthreads=1)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise DataError(f"the table cannot be converted to Arrow: {error}") from error


def _arrow_column(values: Any) -> Any:
    import pyarrow as pa

    if hasattr(values, "__arrow_c_stream__") and not _is_instance(values, "pandas", "Series"):
        return pa.chunked_array(values)
    return values if isinstance(values, pa.Array) else pa.array(values, from_pandas=True)


def is_file(data: Any) -> bool:
    return isinstance(data, str | os.PathLike) or callable(getattr(type(data), "read", None))


def adapt_files(source: Any) -> _core.Listing:
    if isinstance(source, str | os.PathLike):
        return _core.list_files(os.fsencode(source))
    if not is_file(source):
        raise UsageError(f"expected a path, a URL or a binary stream, not {type(source).__name__}")
    return _core.spool(source, "<stream>")


def is_spark_frame(data: Any) -> bool:
    return _is_instance(data, "pyspark.sql", "DataFrame")


def adapt_table(data: Any) -> _core.Dataset:
    if is_spark_frame(data):
        from hedgerow.spark._collect import collect

        return collect(data)
    if hasattr(type(data), "tocsc"):  # first, since a DOK matrix is also a dict
        return _from_sparse(data)
    if isinstance(data, dict) or _is_instance(data, "pandas", "DataFrame"):
        return _from_arrow(_arrow_table(data))
    if _is_instance(data, "polars", "LazyFrame"):
        return _from_arrow(data.collect())
    if hasattr(data, "__arrow_c_stream__"):
        return _from_arrow(data)
    return _from_array(data)


def adapt_column(values: Any) -> _core.Dataset:
    """One value for each row: labels or weights."""
    if _is_instance(values, "numpy", "ndarray") and values.ndim == 1:
        return _from_array(values[:, None])
    if len(getattr(values, "shape", ())) == 2:
        return adapt_table(values)
    return adapt_table({"values": values})
