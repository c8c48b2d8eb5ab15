"""A frame as a dataset on the driver."""

import itertools
import tempfile
from collections.abc import Iterable

import pyarrow as pa
from pyspark.sql import DataFrame

from hedgerow import _core
from hedgerow.spark._layout import Layout
from hedgerow.spark._parcels import open_parcel, pack


def _collect(frame: DataFrame, layout: Layout) -> _core.Dataset:
    """The rows pass through memory a partition at a time, and are kept in a temporary file."""
    parcels = pack(layout.select(frame)).toLocalIterator(prefetchPartitions=True)
    batches = (layout.batch(open_parcel(row["parcel"]).columns) for row in parcels)
    first = next(batches, layout.batch())
    options = pa.ipc.IpcWriteOptions(compression="lz4")
    with tempfile.TemporaryFile() as file:
        with pa.ipc.new_file(file, first.schema, options=options) as writer:
            for batch in itertools.chain([first], batches):
                writer.write(batch)
        file.seek(0)
        return _core.read(_core.spool(file, "<Spark frame>"), {})


def collect(frame: DataFrame) -> _core.Dataset:
    return _collect(frame, Layout.of(frame))


def collect_for(frame: DataFrame, formula: str, named: Iterable[object]) -> _core.Dataset:
    """With values only in the columns that the formula uses, and in any that are `named`."""
    layout = Layout.of(frame)
    reserved = [name for name in frame.columns if name in named]
    label, inputs = layout.resolve(formula, reserved)
    return _collect(frame, layout.only([label, *inputs, *reserved]))
