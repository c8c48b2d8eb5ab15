"""Opening data."""

import os
from typing import Any

from hedgerow import _core
from hedgerow._adapters import adapt_column, adapt_files, adapt_table, is_file
from hedgerow._options import as_texts, documented
from hedgerow.errors import UsageError


class Dataset:
    """A table that has been opened but not read. `read` makes one."""

    def __init__(self, native: _core.Dataset) -> None:
        self._native = native

    @property
    def columns(self) -> list[str]:
        return self._native.names

    def __len__(self) -> int:
        return self._native.count_rows()

    def __repr__(self) -> str:
        return f"<hedgerow.Dataset of {len(self.columns)} columns>"

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.to_arrow()

    def to_arrow(self) -> Any:
        """All the rows, as a `pyarrow.Table`."""
        import pyarrow as pa

        return pa.table(self)

    def to_pandas(self) -> Any:
        """All the rows, as a `pandas.DataFrame`."""
        return self.to_arrow().to_pandas()

    def write(self, location: str | os.PathLike[str], *, threads: int | None = None) -> None:
        """Streams the rows to a file, in the format that its extension names."""
        self._native.write(os.fsencode(location), threads or 0)

    def _with_column(self, name: str, values: Any) -> "Dataset":
        return Dataset(self._native.with_column(name, adapt_column(values)))


def read(data: Any, **options: object) -> Dataset:
    """Opens a file, a directory, a glob, a URL or a binary stream; or a table in memory.

    That is a dict of columns, or a pandas, Polars, Arrow, NumPy or SciPy object.
    Objects in memory are borrowed, not copied, where their layout allows. A matrix's columns are
    called x0, x1, and so on. The options, all for files, are:
    """
    if is_file(data):
        return Dataset(_core.read(adapt_files(data), as_texts(options)))
    if options:
        raise UsageError(f"{', '.join(options)} can be given only with a file")
    return data if isinstance(data, Dataset) else Dataset(adapt_table(data))


read.__doc__ = documented(read.__doc__, "reading")
