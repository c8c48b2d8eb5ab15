"""Times binning plus training for hedgerow, LightGBM and XGBoost on one binary task.

Each run has a process of its own and starts from data in memory, in the form that its library
takes. A short trial of every mode picks each peer's fastest for the full run.
"""

import argparse
import dataclasses
import importlib
import multiprocessing
import os
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
from sklearn.metrics import roc_auc_score

import generate
from contenders import Settings, category_positions, contenders

TRIAL_TREES = 8


@dataclasses.dataclass(frozen=True)
class Task:
    path: Path  # an Arrow file: the training rows, then the test rows
    train_rows: int
    label: str
    expandable: bool


@dataclasses.dataclass(frozen=True)
class Result:
    seconds: float
    binning_seconds: float
    peak_mb: float
    auc: float


def _read(path: str) -> pa.Table:
    return pyarrow.parquet.read_table(path) if ".parquet" in path else pyarrow.csv.read_csv(path)


def _prepare(arguments: argparse.Namespace, path: Path) -> Task:
    if arguments.data in generate.SHAPES:
        make = generate.SHAPES[arguments.data]
        train = make(arguments.rows, arguments.seed)
        test = make(min(arguments.rows, 200_000), arguments.seed + 1)
    elif arguments.test:
        train, test = _read(arguments.data), _read(arguments.test)
    else:
        rows = _read(arguments.data)
        train, test = rows[: len(rows) * 9 // 10], rows[len(rows) * 9 // 10 :]
    table = pa.concat_tables([train, test.select(train.column_names).cast(train.schema)])
    for i, field in enumerate(table.schema):
        column = table.column(i).combine_chunks()
        if field.name == arguments.label:
            column = pc.equal(column, pc.max(column))
        elif pa.types.is_string(field.type) or pa.types.is_large_string(field.type):
            column = column.dictionary_encode()
        table = table.set_column(i, field.name, column)
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table)
    expandable = arguments.splits == "one_hot" and bool(category_positions(table))
    return Task(path, len(train), arguments.label, expandable)


def _peak_mb() -> float:
    found = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


def _run_here(task: Task, index: int, settings: Settings) -> Result:
    contender = contenders(task.expandable)[index]
    importlib.import_module(contender.library.split()[0].lower())  # outside the timing
    table = pa.ipc.open_file(pa.memory_map(str(task.path))).read_all()
    y = table[task.label].to_numpy().astype("float32")
    table = table.drop_columns(task.label)
    categories = category_positions(table)
    train = contender.encode(table[: task.train_rows])
    test = contender.encode(table[task.train_rows :])
    del table
    pa.default_memory_pool().release_unused()
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from here

    start = time.perf_counter()
    fit = contender.fit(train, y[: task.train_rows], categories, settings)
    seconds = time.perf_counter() - start
    peak = _peak_mb()
    auc = roc_auc_score(y[task.train_rows :], fit.predict(test))
    return Result(seconds, fit.binning_seconds, peak, auc)


def _run(task: Task, index: int, settings: Settings) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_run_here, task, index, settings).result()


def _fastest_mode(task: Task, modes: list[int], settings: Settings) -> int:
    def projected_seconds(index: int) -> float:
        trial = _run(task, index, dataclasses.replace(settings, trees=TRIAL_TREES))
        per_tree = (trial.seconds - trial.binning_seconds) / TRIAL_TREES
        return trial.binning_seconds + per_tree * settings.trees

    return modes[0] if len(modes) == 1 else min(modes, key=projected_seconds)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help=f"a CSV or Parquet file, or one of {list(generate.SHAPES)}")
    parser.add_argument("--test", help="a file of test rows (default: the last tenth of the data)")
    parser.add_argument("--label", default=generate.LABEL, help="a column of two values")
    parser.add_argument("--synthetic", action="store_true", help="the file's labels are made up")
    parser.add_argument("--rows", type=int, default=1_000_000, help="of generated data")
    parser.add_argument("--seed", type=int, default=1, help="of generated data")
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--learning-rate", type=float, default=0.1)
    parser.add_argument("--max-depth", type=int, help="default: 10, unless --max-leaves is given")
    parser.add_argument("--max-leaves", type=int)
    parser.add_argument("--splits", choices=["one_hot", "set"], default="one_hot")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--only", nargs="+", metavar="LIBRARY", help="as named in the output")
    return parser.parse_args()


def main() -> None:
    arguments = _parse_arguments()
    settings = Settings(
        trees=arguments.trees,
        learning_rate=arguments.learning_rate,
        max_depth=arguments.max_depth or (None if arguments.max_leaves else 10),
        max_leaves=arguments.max_leaves,
        splits=arguments.splits,
        threads=arguments.threads,
    )
    with tempfile.TemporaryDirectory() as folder:
        task = _prepare(arguments, Path(folder) / "rows.arrow")
        synthetic = arguments.synthetic or arguments.data in generate.SHAPES
        print(f"{task.train_rows:,} rows{', synthetic labels' if synthetic else ''}; {settings}\n")
        print("| Library | Input and mode | Seconds | x hedgerow | Peak MB | Test AUC |")
        print("|---|---|---|---|---|---|")
        field = contenders(task.expandable)
        own_seconds = float("nan")
        for library in arguments.only or dict.fromkeys(c.library for c in field):
            modes = [i for i, contender in enumerate(field) if contender.library == library]
            index = _fastest_mode(task, modes, settings)
            result = _run(task, index, settings)
            if library == "hedgerow":
                own_seconds = result.seconds
            print(
                f"| {library} | {field[index].mode} | {result.seconds:.2f} "
                f"| {result.seconds / own_seconds:.1f} | {result.peak_mb:,.0f} | {result.auc:.4f} |"
            )


if __name__ == "__main__":
    main()
