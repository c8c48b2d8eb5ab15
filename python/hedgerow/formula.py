"""R formulas as numeric matrices."""

from __future__ import annotations

import os
from typing import Any

from hedgerow import _core
from hedgerow._options import as_texts, documented
from hedgerow.dataset import read


def _as_arrays(encoded: _core.Encoded) -> tuple[Any, Any]:
    shape, values, columns, row_starts, labels = encoded
    if row_starts is None:
        return values.reshape(shape), labels
    import scipy.sparse

    # SciPy would otherwise widen the column indices to match.
    if len(values) < 2**31:
        row_starts = row_starts.astype(columns.dtype)
    return scipy.sparse.csr_matrix((values, columns, row_starts), shape), labels


class Encoder:
    """A fitted formula. `Formula.fit` makes one."""

    def __init__(self, native: _core.Encoder) -> None:
        self._native = native

    @property
    def feature_names(self) -> list[str]:
        return self._native.feature_names()

    @property
    def label_levels(self) -> list[str] | None:
        """The values that an indexed label's numbers stand for."""
        return self._native.label_levels()

    def transform(self, data: Any, *, threads: int | None = None) -> tuple[Any, Any]:
        """The features, as CSR or dense, whichever is smaller; and the labels, or None."""
        return _as_arrays(self._native.transform(read(data)._native, threads or 0))

    def save(self, path: str | os.PathLike[str]) -> None:
        self._native.save(os.fsencode(path))

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (self._native.to_bytes(),)


class Formula:
    """An R formula, such as "y ~ a * b - 1", with the meaning that Spark's RFormula gives it.

    The options are:
    """

    def __init__(self, formula: str, **options: object) -> None:
        self._text = formula
        self._options = as_texts(options)
        _core.check_formula(formula, self._options)

    def fit(self, data: Any, *, threads: int | None = None) -> Encoder:
        """Learns the terms and the levels from anything that `read` takes."""
        native = read(data)._native
        return Encoder(_core.fit_encoder(native, self._text, self._options, threads or 0))

    def fit_transform(self, data: Any, *, threads: int | None = None) -> tuple[Encoder, Any, Any]:
        """The encoder, the features and the labels, from one reading of the data."""
        native = read(data)._native
        encoder, encoded = _core.fit_transform(native, self._text, self._options, threads or 0)
        return Encoder(encoder), *_as_arrays(encoded)

    def __repr__(self) -> str:
        return f"hedgerow.Formula({self._text!r})"


Formula.__doc__ = documented(Formula.__doc__, "encoding")


def _from_bytes(stored: bytes) -> Encoder:
    return Encoder(_core.encoder_from_bytes(stored))


def load_encoder(path: str | os.PathLike[str]) -> Encoder:
    """Opens a file that `Encoder.save` wrote."""
    return Encoder(_core.load_encoder(os.fsencode(path)))
