"""Times hr.read_matrix against h5py on one matrix in several layouts, from the page cache."""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

import hedgerow as hr
from timing import best_seconds


def _read_with_h5py(path: Path) -> Any:
    with h5py.File(path) as file:
        return file["x"][()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_250_000)
    parser.add_argument("--columns", type=int, default=100)
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--decimals", type=int, default=2, help="of the normal values stored")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    values = np.random.default_rng(0).standard_normal((arguments.rows, arguments.columns))
    matrix = values.round(arguments.decimals).astype(arguments.dtype)
    whole_rows = (max(1, 2**20 // matrix[0].nbytes), arguments.columns)
    layouts: dict[str, dict[str, Any]] = {
        "contiguous": {},
        "gzip, automatic chunks": {"compression": "gzip"},
        "gzip and shuffle, automatic chunks": {"compression": "gzip", "shuffle": True},
        "gzip, 1 MB chunks": {"compression": "gzip", "chunks": whole_rows},
        "gzip and shuffle, 1 MB chunks": {
            "compression": "gzip",
            "shuffle": True,
            "chunks": whole_rows,
        },
    }
    print(f"{matrix.shape} {matrix.dtype}, {matrix.nbytes / 1e6:.0f} MB\n")
    print("| Layout | hedgerow, s | h5py, s | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "x.h5"
        for name, layout in layouts.items():
            with h5py.File(path, "w") as file:
                file.create_dataset("x", data=matrix, **layout)
            read = partial(hr.read_matrix, path, threads=arguments.threads)
            assert np.array_equal(read(), matrix)
            ours, theirs = best_seconds(read), best_seconds(partial(_read_with_h5py, path))
            print(f"| {name} | {ours:.3f} | {theirs:.3f} | {theirs / ours:.1f} |")


if __name__ == "__main__":
    main()
