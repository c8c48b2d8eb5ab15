"""HDF5 datasets as NumPy arrays."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from hedgerow import _core
from hedgerow._adapters import adapt_files
from hedgerow.errors import UsageError

if TYPE_CHECKING:
    import numpy.typing as npt


def _row_bounds(rows: slice | range | tuple[int, int] | None) -> tuple[int | None, int | None]:
    bounds = slice(*rows) if isinstance(rows, tuple) else rows
    if bounds is None:
        return None, None
    if not isinstance(bounds, slice | range) or bounds.step not in (None, 1):
        raise UsageError("rows must be consecutive: a slice, a range or a pair (start, stop)")
    return bounds.start, bounds.stop


def read_matrix(
    source: Any,
    dataset: str | None = None,
    *,
    rows: slice | range | tuple[int, int] | None = None,
    columns: Iterable[int] | None = None,
    threads: int | None = None,
) -> npt.NDArray[Any]:
    """Reads an HDF5 dataset, in parallel, into an array of its shape and type.

    `source` is a path, a URL, a binary stream, or a directory or glob of files to stack. `dataset`
    may be left out if only one holds numbers. `rows` and `columns` select along the first two axes.
    """
    chosen = None if columns is None else [operator.index(column) for column in columns]
    content, dtype, shape = _core.read_matrix(
        adapt_files(source), dataset or "", *_row_bounds(rows), chosen, threads or 0
    )
    return content.view(dtype).reshape(shape)


def write_matrix(
    path: str | os.PathLike[str], array: Any, dataset: str = "x", *, threads: int | None = None
) -> None:
    """Writes an HDF5 file of one dataset, shuffled and compressed with gzip in parallel."""
    import numpy as np

    array = np.asarray(array)
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind not in "biufc" or size > (16 if kind == "c" else 8) or array.ndim == 0:
        raise UsageError(f"cannot write an array of type {array.dtype} and shape {array.shape}")
    content = np.ascontiguousarray(array, array.dtype.newbyteorder("=")).reshape(-1).view("u1")
    _core.write_matrix(os.fsencode(path), dataset, kind, size, array.shape, content, threads or 0)
