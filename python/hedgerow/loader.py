"""Batches for neural networks, in the same order every time."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, MutableSequence, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hedgerow import _core
from hedgerow._options import as_texts, documented
from hedgerow.dataset import read
from hedgerow.errors import DataError, UsageError
from hedgerow.formula import Encoder

Batch = dict[str, Any]

_STATE_VERSION = 1


@dataclass(frozen=True)
class Sparse:
    """In `columns`: these columns or groups as a `CsrBatch`, rather than as a dense matrix."""

    columns: str | Sequence[str]


@dataclass(frozen=True)
class Ragged:
    """In `columns`: this column of lists as a `RaggedBatch`."""

    column: str


class RaggedBatch(NamedTuple):
    """Row i is values[offsets[i]:offsets[i + 1]]."""

    values: Any
    offsets: Any


class CsrBatch(NamedTuple):
    """The three arrays of a CSR matrix, in the order that SciPy takes them."""

    values: Any
    indices: Any
    offsets: Any


class Output(NamedTuple):
    name: str
    shape: str  # vector, matrix, text, ragged or sparse
    dtype: str
    width: int


Columns = Mapping[str, str | Sequence[str] | Sparse | Ragged] | Sequence[str]


def _listed(texts: str | Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _requests(columns: Columns | None) -> list[tuple[str, int, list[str]]]:
    def request(
        name: str, spec: str | Sequence[str] | Sparse | Ragged
    ) -> tuple[str, int, list[str]]:
        if isinstance(spec, Ragged):
            return name, 3, [spec.column]
        if isinstance(spec, Sparse):
            return name, 2, _listed(spec.columns)
        return (name, 0, [spec]) if isinstance(spec, str) else (name, 1, list(spec))

    if isinstance(columns, Mapping):
        return [request(name, spec) for name, spec in columns.items()]
    return [request(name, name) for name in _listed(() if columns is None else columns)]


def _place_in_spark() -> dict[str, int]:
    """The rank and the world size of a Spark barrier task, if this is one."""
    spark = sys.modules.get("pyspark")
    task = spark and spark.TaskContext.get()
    if not spark or not isinstance(task, spark.BarrierTaskContext):
        return {}
    return {"rank": task.partitionId(), "world_size": len(task.getTaskInfos())}


def _finished(output: Output, native: Any) -> Any:
    if output.shape == "text":
        import numpy as np

        return np.array(native, object)
    if output.shape == "ragged":
        return RaggedBatch(*native[:2])
    if output.shape == "sparse":
        return CsrBatch(native[0], native[2], native[1])
    return native.view(output.dtype)


class Loader:
    """Iterating gives one epoch of batches, each a dict of NumPy arrays.

    `data` is anything that `read` takes. `columns` maps each key to a column, a group, a list of
    them to pack into one matrix, `Sparse` or `Ragged`; by default each column is a key. With an
    `encoder` the keys are numbers, ids and label. `where` filters rows, and `transform` is applied
    to each batch. The other options are:
    """

    def __init__(
        self,
        data: Any,
        batch_size: int | None = None,
        *,
        columns: Columns | None = None,
        encoder: Encoder | None = None,
        where: str | Sequence[str] = (),
        transform: Callable[[Batch], Any] | None = None,
        **options: object,
    ) -> None:
        self._data = read(data).filter(*_listed(where)) if where else read(data)
        self._encoder = encoder
        self._columns = columns
        self._transform = transform
        unplaced = options.get("rank") is None and options.get("world_size") is None
        self._options = {
            "batch_size": batch_size,
            **options,
            **(_place_in_spark() if unplaced else {}),
        }
        # The epoch and the position that the next pass starts from; shared with torch's workers.
        self._start: MutableSequence[int] = [0, 0]
        self._position = 0
        self._fingerprint: str | None = None
        self._open()
        self._options.update(rank=self.rank, world_size=self.world_size)

    def _open(self) -> None:
        native = self._data._native
        if self._encoder is not None:
            native = _core.network_inputs(self._encoder._native, native)
        self._native = _core.make_loader(native, _requests(self._columns), as_texts(self._options))
        self._facts = self._native.describe()
        self.outputs = [Output(*output) for output in self._facts["outputs"]]
        self.rank: int = self._facts["rank"]
        self.world_size: int = self._facts["world_size"]
        self.is_padded: bool = self._facts["remainder"] == "pad"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_native"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._open()

    @property
    def cardinalities(self) -> dict[str, int]:
        """For each column of ids, the size of its embedding table. The last id is for unknown."""
        return dict(_core.cardinalities(self._encoder._native)) if self._encoder else {}

    @property
    def epoch(self) -> int:
        return int(self._start[0])

    def set_epoch(self, epoch: int) -> None:
        """Chooses the order of the next pass. A state that was loaded for this epoch stays."""
        if epoch < 0:
            raise UsageError(f"an epoch cannot be negative, as {epoch} is")
        if epoch != self.epoch:
            self._start[0], self._start[1], self._position = epoch, 0, 0

    def __len__(self) -> int:
        """The steps of a whole epoch, which are the same on every rank."""
        return self._native.count_steps(0)

    def __iter__(self) -> Iterator[Any]:
        self._position, self._start[1] = int(self._start[1]), 0
        return self._batches(self.epoch, self._position)

    def _batches(self, epoch: int, position: int, first: int = 0, every: int = 1) -> Iterator[Any]:
        import numpy as np

        names = [output.name for output in self.outputs]
        special = [o for o in self.outputs if o.shape not in ("vector", "matrix") or "[" in o.dtype]
        size = self._facts["batch_size"]
        stream = self._native.start(epoch, position, first, every)
        try:
            while step := stream.next():
                batch = dict(zip(names, step[1], strict=False))
                for output in special:
                    batch[output.name] = _finished(output, batch[output.name])
                if self.is_padded:
                    batch["mask"] = np.arange(size) < step[0]
                self._position = position = position + size * self.world_size * every
                yield self._transform(batch) if self._transform else batch
        finally:
            stream.close()

    def _identity(self) -> dict[str, Any]:
        self._fingerprint = self._fingerprint or self._native.fingerprint()
        facts = {name: self._facts[name] for name in ("rows", "shuffle", "seed", "window")}
        return {"version": _STATE_VERSION, **facts, "data": self._fingerprint}

    def state_dict(self) -> dict[str, Any]:
        """A few numbers that say where the job is. They are the same on every rank."""
        position = min(self._position, self._facts["rows"])
        return {**self._identity(), "epoch": self.epoch, "position": position}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next pass go on from there, at this loader's batch size and world size."""
        different = [name for name, value in self._identity().items() if state.get(name) != value]
        if different:
            raise DataError(f"the state is from a loader with different {', '.join(different)}")
        self._start[0] = state["epoch"]
        self._start[1] = self._position = state["position"]

    def torch(self) -> Any:
        """An `IterableDataset` of whole batches, for `DataLoader(..., batch_size=None)`."""
        from hedgerow._torch import LoaderDataset

        return LoaderDataset(self)

    def tensorflow(self) -> Any:
        """A `tf.data.Dataset` of whole batches. Each full pass over it moves on one epoch."""
        from hedgerow._tensorflow import as_dataset

        return as_dataset(self)


Loader.__doc__ = documented(Loader.__doc__, "loading")
