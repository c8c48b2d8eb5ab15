"""Opening data."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from hedgerow import _core
from hedgerow._adapters import adapt_column, adapt_files, adapt_table, is_file, is_spark_frame
from hedgerow._options import as_texts, documented
from hedgerow.errors import UsageError

# A function and the arguments with which it makes a dataset again.
Recipe = tuple[Callable[..., "Dataset"], tuple[Any, ...]]


class Dataset:
    """A table that has been described but not read. Its operations are lazy, and keep row order."""

    def __init__(self, native: _core.Dataset, recipe: Recipe | None = None) -> None:
        self._native = native
        self._recipe = recipe

    def __reduce__(self) -> Recipe:
        """Another process opens the same files if it can, and is otherwise sent the rows."""
        return self._recipe or (read, (self.to_arrow(),))

    def _then(self, method: str, *arguments: Any) -> "Dataset":
        recipe = Dataset._then, (self, method, *arguments)
        return Dataset(getattr(self._native, method)(*arguments), recipe)

    @property
    def columns(self) -> list[str]:
        return self._native.names

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self._native.width

    @property
    def partitions(self) -> int:
        """The number of equal runs of consecutive rows that the table is divided into."""
        return self._native.partitions

    @property
    def nonzeros(self) -> int | None:
        """A checkpoint's exact count of numbers that are not zero; otherwise None."""
        return self._native.nonzeros

    def select(self, *columns: str) -> "Dataset":
        """These columns, or groups of columns."""
        return self._then("select", list(columns))

    def filter(self, *conditions: str) -> "Dataset":
        """The rows that pass every comparison, such as "year >= 2020"."""
        return self._then("filter", list(conditions))

    def union(self, other: Any) -> "Dataset":
        """These rows, then those of `other`, whose columns are matched by name."""
        other = read(other)
        return Dataset(self._native.union(other._native), (Dataset.union, (self, other)))

    def formula(self, formula: str, **options: object) -> "Dataset":
        """The label and the features that `Formula` gives. It is fitted now, and applied lazily."""
        encoder = _core.fit_encoder(self._native, formula, as_texts(options), 0)
        recipe = partial(Dataset.formula, self, formula, **options), ()
        return Dataset(encoder.encode(self._native), recipe)

    def split(self, fraction: float, seed: int = 0) -> tuple["Dataset", "Dataset"]:
        """The rest, and about `fraction` of the rows, chosen by a hash of their values."""
        rest, held = (
            Dataset(native, (_side_of, (self, fraction, seed, side)))
            for side, native in enumerate(self._native.split(fraction, seed))
        )
        return rest, held

    def repartition(self, partitions: int) -> "Dataset":
        return self._then("repartition", partitions)

    def coalesce(self, partitions: int) -> "Dataset":
        """With at most this many partitions."""
        return self._then("coalesce", partitions)

    def partition(self, index: int) -> "Dataset":
        return self._then("partition", index)

    def checkpoint(
        self, level: str = "memory_and_disk", *, threads: int | None = None
    ) -> "Dataset":
        """Reads the rows now and keeps them, unless they are already kept at `level`.

        That is memory, compressed_memory, memory_and_disk or disk, or Spark's name for a level.
        """
        return self._then("checkpoint", level, threads or 0)

    def explain(self) -> str:
        """Prints the plan, with its partitions, sizes and what is cached, and returns it too."""
        plan = self._native.explain()
        print(plan, end="")
        return plan

    def to_scipy(self) -> Any:
        """All the rows, which must be numbers, as a `scipy.sparse.csr_matrix`."""
        import scipy.sparse

        values, columns, starts = self._native.to_csr()
        arrays = values, columns.astype("int64"), starts.astype("int64")
        return scipy.sparse.csr_matrix(arrays, (len(starts) - 1, self._native.width))

    def __len__(self) -> int:
        return self._native.count_rows()

    def __repr__(self) -> str:
        return f"<hedgerow.Dataset of {self._native.width} columns>"

    def _repr_html_(self) -> str:
        from hedgerow._notebook import dataset_html

        return dataset_html(self)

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


def _side_of(data: Dataset, fraction: float, seed: int, side: int) -> Dataset:
    return data.split(fraction, seed)[side]


def read(data: Any, **options: object) -> Dataset:
    """Opens a file, a directory, a glob, a URL or a binary stream; or a table in memory.

    That is a dict of columns, or a pandas, Polars, Arrow, NumPy or SciPy object. A Spark frame
    is computed now, and kept in a temporary file.
    Objects in memory are borrowed, not copied, where their layout allows. A matrix's columns are
    called x0, x1, and so on. The options, all for files, are:
    """
    if is_file(data):
        recipe = (
            (partial(read, **options), (data,)) if isinstance(data, str | os.PathLike) else None
        )
        return Dataset(_core.read(adapt_files(data), as_texts(options)), recipe)
    if options:
        raise UsageError(f"{', '.join(options)} can be given only with a file")
    if isinstance(data, Dataset):
        return data
    is_one_off = is_spark_frame(data) or hasattr(data, "read_next_batch")
    return Dataset(adapt_table(data), None if is_one_off else (read, (data,)))


read.__doc__ = documented(read.__doc__, "reading")


def set_checkpoint_memory(size: str | int) -> None:
    """Sets the budget that all checkpoints share, such as "2GB". It starts at half the memory."""
    _core.set_checkpoint_memory(str(size))
