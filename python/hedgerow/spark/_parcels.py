"""Rows that travel as compressed Arrow batches, one to a row of a frame.

Spark shuffles these for next to nothing, and every slot of the cluster helps to make them.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame

Batches = Iterator[Any]


def _packed(batches: Iterable[Any]) -> Batches:
    task = TaskContext.get()
    assert task is not None
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    for place, batch in enumerate(batches, task.partitionId() << 32):
        parcel = pa.BufferOutputStream()
        with pa.ipc.new_stream(parcel, batch.schema, options=options) as writer:
            writer.write(batch)
        yield pa.record_batch({"place": [place], "parcel": [parcel.getvalue().to_pybytes()]})


def pack(frame: DataFrame) -> DataFrame:
    """The columns `place`, which ascends with the order of the rows, and `parcel`."""
    return frame.mapInArrow(_packed, "place long, parcel binary")


def open_parcel(parcel: Any) -> Any:
    options = pa.ipc.IpcReadOptions(use_threads=False)
    return pa.ipc.open_stream(parcel, options=options).read_next_batch()


def unpack(batches: Iterable[Any]) -> Batches:
    return (open_parcel(parcel.as_buffer()) for batch in batches for parcel in batch["parcel"])
