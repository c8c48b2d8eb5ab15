"""Times prediction with the same trees in each library, for batches and for single rows.

hedgerow trains the trees and exports them. `--compilers` adds tl2cgen or lleaves, which must be
installed. Each needs minutes to compile deep trees, which is not timed.
"""

import argparse
import importlib
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pyarrow as pa
import pyarrow.parquet
import xgboost

import hedgerow as hr
from generate import LABEL, SHAPES
from timing import best_seconds

Predict = Callable[[Any], Any]


def _matrix_of(table: pa.Table) -> tuple[Any, list[int]]:
    """The features as float32, which every peer takes, and the positions of the categories."""
    columns, categories = [], []
    for position, column in enumerate(table.unify_dictionaries().columns):
        array = column.combine_chunks()
        if pa.types.is_string(array.type):
            array = array.dictionary_encode()
        if pa.types.is_dictionary(array.type):
            array = array.indices
            categories.append(position)
        columns.append(array.to_numpy(zero_copy_only=False).astype(np.float32))
    return np.column_stack(columns), categories


def _recoded(rows: Any, categories: list[int], folder: Path) -> Any:
    """With the exported model's own codes, so that the peers are spared the look-up."""
    coded = rows.copy()
    exported = lightgbm.Booster(model_file=folder / "lightgbm.txt").pandas_categorical or []
    for position, levels in zip(categories, exported, strict=True):
        codes = {float(level): code for code, level in enumerate(levels)}
        coded[:, position] = [codes.get(value, np.nan) for value in rows[:, position].tolist()]
    return coded


def _xgboost(folder: Path, threads: int) -> Predict:
    booster = xgboost.Booster({"nthread": threads}, model_file=folder / "xgboost.json")
    booster.set_param({"nthread": threads})
    return partial(booster.inplace_predict, validate_features=False)


def _lightgbm(folder: Path, threads: int) -> Predict:
    return partial(
        lightgbm.Booster(model_file=folder / "lightgbm.txt").predict, num_threads=threads
    )


def _lleaves(folder: Path, threads: int) -> Predict:
    model = importlib.import_module("lleaves").Model(model_file=str(folder / "lightgbm.txt"))
    model.compile(cache=str(folder / "lleaves.o"))
    return partial(model.predict, n_jobs=threads)


def _tl2cgen(folder: Path, threads: int) -> Predict:
    tl2cgen, library = importlib.import_module("tl2cgen"), folder / "tl2cgen.so"
    if not library.exists():
        trees = importlib.import_module("treelite").frontend.load_xgboost_model(
            folder / "xgboost.json"
        )
        tl2cgen.export_lib(trees, "gcc", library, {"parallel_comp": 32, "quantize": 1})
    predictor = tl2cgen.Predictor(library, nthread=threads)
    return lambda rows: predictor.predict(tl2cgen.DMatrix(rows))


PEERS = {"xgboost": _xgboost, "lightgbm": _lightgbm}
COMPILERS = {"lleaves": _lleaves, "tl2cgen": _tl2cgen}


def _seconds_a_call(predict: Predict, rows: Any, size: int) -> float:
    """Each call has new rows, so that no branch is predicted from having seen them."""
    batches = [rows[first : first + size] for first in range(0, len(rows) - size + 1, size)]
    batches = batches[: max(1, min(1000, 20_000 // size))]
    return best_seconds(lambda: [predict(batch) for batch in batches]) / len(batches)


def _compare(folder: Path, rows: Any, coded: Any, arguments: argparse.Namespace) -> None:
    model = hr.load_model(folder / "hedgerow.model")
    warnings.simplefilter("ignore", hr.DataWarning)  # of unseen levels
    expected = model.predict(rows[:2000])
    peers = {**PEERS, **{name: COMPILERS[name] for name in arguments.compilers}}
    ways: dict[str, list[Predict]] = {
        "hedgerow": [partial(model.predict, threads=arguments.threads)]
    }
    for name, load in peers.items():
        ways[name] = [load(folder, threads) for threads in sorted({1, arguments.threads})]
        np.testing.assert_allclose(np.ravel(ways[name][0](coded[:2000])), expected, atol=1e-5)

    print("| Rows a call | " + " | ".join(ways) + " |")
    for size in [*arguments.sizes, len(rows)]:
        # Small batches may be fastest on one thread.
        seconds = [
            min(
                _seconds_a_call(way, rows if name == "hedgerow" else coded, size)
                for way in (each if size < 10_000 else each[-1:])
            )
            for name, each in ways.items()
        ]
        cells = [f"{1e6 * time:,.1f} us ({time / seconds[0]:.1f}x)" for time in seconds]
        print(f"| {size:,} | " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help=f"one of {', '.join(SHAPES)}, or a Parquet file")
    parser.add_argument("--label", default=LABEL)
    parser.add_argument("--train-rows", type=int, default=500_000)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--leaves", type=int, help="grow best first, instead of to depth 10")
    parser.add_argument("--splits", choices=["codes", "one_hot", "set"], default="codes")
    parser.add_argument("--sizes", type=int, nargs="*", default=[1, 10, 100, 1000])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--compilers", nargs="*", choices=COMPILERS, default=[])
    parser.add_argument("--keep", type=Path, help="a folder that keeps the models between runs")
    arguments = parser.parse_args()

    total = arguments.train_rows + arguments.rows
    if arguments.data in SHAPES:
        table = SHAPES[arguments.data](total, 0)
    else:
        batches = pyarrow.parquet.ParquetFile(arguments.data).iter_batches(total)
        table = pa.Table.from_batches([next(batches)])
    matrix, categories = _matrix_of(table.drop_columns(arguments.label))
    if arguments.splits == "codes":
        categories = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        folder.mkdir(exist_ok=True)
        if not (folder / "lightgbm.txt").exists():
            model = hr.train(
                matrix[: arguments.train_rows],
                label=table[arguments.label][: arguments.train_rows],
                trees=arguments.trees,
                max_depth=None if arguments.leaves else 10,
                max_leaves=arguments.leaves,
                categorical=[f"x{position}" for position in categories],
                categorical_splits=arguments.splits if categories else None,
                verbose=False,
            )
            model.save(folder / "hedgerow.model")
            model.export(folder / "xgboost.json", format="xgboost")
            model.export(folder / "lightgbm.txt", format="lightgbm")
        rows = matrix[arguments.train_rows :]
        _compare(folder, rows, _recoded(rows, categories, folder), arguments)


if __name__ == "__main__":
    main()
