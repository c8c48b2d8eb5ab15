"""One shuffled epoch of float32 columns, as a matrix and a label, against the usual ways."""

import argparse
import subprocess
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import hedgerow as hr
from timing import best_seconds

# It runs in an environment of its own, since it needs pyarrow 14.
PETASTORM = """
import sys, time, torch
from petastorm import make_batch_reader
from petastorm.pytorch import BatchedDataLoader
start = time.perf_counter()
reader = make_batch_reader("file://" + sys.argv[1], workers_count=2)
with BatchedDataLoader(reader, int(sys.argv[2]), shuffling_queue_capacity=100_000) as loader:
    for batch in loader:
        torch.stack(list(batch.values())[1:], 1)
print(time.perf_counter() - start)
"""


def pyarrow_loop(path: Path, batch_size: int) -> Iterator[Any]:
    """Shuffles the row groups, and the rows within each: a weaker shuffle than a loader's."""
    rng, file = np.random.default_rng(0), pq.ParquetFile(path)
    for group in rng.permutation(file.num_row_groups):
        rows = np.array([column.to_numpy() for column in file.read_row_group(group).columns]).T
        rows = np.ascontiguousarray(rows).take(rng.permutation(len(rows)), axis=0)
        for first in range(0, len(rows), batch_size):
            yield rows[first : first + batch_size, 1:], rows[first : first + batch_size, 0]


def numpy_take(matrix: Any, labels: Any, batch_size: int) -> Iterator[Any]:
    order = np.random.default_rng(0).permutation(len(matrix))
    for first in range(0, len(order), batch_size):
        chosen = order[first : first + batch_size]
        yield matrix.take(chosen, axis=0), labels.take(chosen)


def main(folder: Path, rows: int, width: int, batch_size: int, petastorm: str | None) -> None:
    rng = np.random.default_rng(0)
    matrix, labels = rng.random((rows, width), "float32"), rng.random(rows, "float32")
    names = [f"f{i}" for i in range(width)]
    parquet, hdf5 = folder / "data.parquet", folder / "data.h5"
    table = pa.table({"y": labels, **dict(zip(names, matrix.T, strict=True))})
    pq.write_table(table, parquet, row_group_size=100_000, use_dictionary=False)
    with h5py.File(hdf5, "w") as file:
        file.update(x=matrix, y=labels)
    checkpoint = hr.read(parquet).checkpoint()

    def load(data: Any, x: Any = names) -> hr.Loader:
        return hr.Loader(data, batch_size, columns={"x": x, "y": "y"})

    used = load(checkpoint)
    epochs: dict[str, Callable[[], Iterable[Any]]] = {
        "hedgerow, Parquet, first epoch": lambda: load(parquet),
        "hedgerow, HDF5, first epoch": lambda: load(hdf5, "x"),
        "hedgerow, checkpoint, first epoch": lambda: load(checkpoint),
        "hedgerow, later epochs": lambda: used,
        "pyarrow loop": lambda: pyarrow_loop(parquet, batch_size),
        "NumPy take": lambda: numpy_take(matrix, labels, batch_size),
        "hedgerow, later epochs, PyTorch": used.torch,
        "hedgerow, later epochs, TensorFlow": used.tensorflow,
    }
    for name, epoch in epochs.items():
        seconds = best_seconds(lambda epoch=epoch: deque(epoch(), 0), 5)  # type: ignore[misc]
        print(f"| {name} | {rows / seconds / 1e6:.2f} |", flush=True)
    if petastorm:
        printed = subprocess.check_output([petastorm, "-c", PETASTORM, parquet, str(batch_size)])
        print(f"| Petastorm | {rows / float(printed) / 1e6:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=4_000_000)
    parser.add_argument("--width", type=int, default=40)
    parser.add_argument("--batch-size", type=int, default=1024)
    parser.add_argument("--petastorm", help="a Python that has Petastorm and PyTorch")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), **vars(parser.parse_args()))
