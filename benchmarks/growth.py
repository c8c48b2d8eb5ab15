"""Measures what ten times the rows, columns, levels, classes, trees or files costs each command.

Every command runs on one thread, at a size and at ten times that. Its cost is its CPU time and its
peak memory, less those of the same command on a few rows. A ratio is left out where the costs are
lost in the noise, and marked if noise cannot account for its being over 12. The exit status is 1 if
any is marked.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

MOST_GROWTH = 12


@dataclass(frozen=True)
class Shape:
    rows: int = 5000
    columns: int = 10
    levels: int = 10
    classes: int = 2
    trees: int = 10
    files: int = 1


class Cost(NamedTuple):
    seconds: float
    megabytes: float


# Memory that start-up has freed hides the first few megabytes.
NOISE = Cost(seconds=0.005, megabytes=2)
NOTHING = Shape(rows=100, columns=1, trees=1)

# For each dimension, the smaller of its two shapes.
SHAPES = {
    "rows": Shape(rows=100_000),
    "columns": Shape(rows=1000, columns=1000),
    "levels": Shape(rows=300_000, columns=1, levels=10_000),
    "classes": Shape(rows=10_000, classes=30, trees=3),
    "trees": Shape(trees=300),
    "files": Shape(rows=60_000, files=300),
}

# Training comes first, since the others need its model.
COMMANDS = {
    "train": "train data --formula y~. --trees {trees} --model model --threads 1",
    "evaluate": "evaluate model data --threads 1",
    "predict": "predict model data --output out.parquet --threads 1",
    "explain": "explain model data --report out.html --threads 1",
    "export": "export model --format onnx --output out.onnx",
    "inspect": "inspect data --threads 1",
    "convert": "convert data out.parquet --threads 1",
    "prepare": "prepare data --store store --formula y~. --valid 0.1 --threads 1",
}

# A child's peak memory starts from its parent's, so the parent must be a small process.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def write_data(shape: Shape, folder: Path) -> None:
    random = np.random.default_rng(0)
    numbers = random.normal(size=(shape.rows, shape.columns)).round(3)
    levels = random.integers(shape.levels, size=shape.rows)
    signal = numbers[:, :5].sum(axis=1) + np.sin(levels) + random.normal(size=shape.rows)
    labels = signal.argsort().argsort() * shape.classes // shape.rows
    table = pl.DataFrame(numbers, orient="row").with_columns(
        kind="level" + pl.Series(levels).cast(str), y="class" + pl.Series(labels).cast(str)
    )
    folder.mkdir()
    for index, part in enumerate(table.iter_slices(shape.rows // shape.files)):
        part.write_csv(folder / f"{index:05}.csv")


def run(command: str, folder: Path) -> Cost:
    shutil.rmtree(folder / "store", ignore_errors=True)  # or `prepare` would reuse it
    metered = [sys.executable, "-S", "-c", METER, "hedgerow", *command.split()]
    result = subprocess.run(metered, cwd=folder, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"hedgerow {command} failed:\n{result.stderr}")
    return Cost(*map(float, result.stdout.split()))


def measure(shape: Shape, runs: int) -> dict[str, Cost]:
    """Each command's least cost, since other load on the machine can only add to it."""
    with tempfile.TemporaryDirectory() as folder:
        write_data(shape, Path(folder, "data"))
        return {
            name: min(run(command.format(trees=shape.trees), Path(folder)) for _ in range(runs))
            for name, command in COMMANDS.items()
        }


def growth(idle: float, small: float, large: float, noise: float) -> str:
    if large - idle < 5 * noise:
        return "-"
    ratio = (large - idle) / max(small - idle, noise)
    is_too_steep = large - idle > MOST_GROWTH * (max(small - idle, 0) + noise)
    return f"{ratio:.1f}{'!' if is_too_steep else ''}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dimensions", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--verbose", action="store_true", help="also print every cost")
    arguments = parser.parse_args()

    idle = measure(NOTHING, arguments.runs)
    print("| Time / memory |", " | ".join(COMMANDS), "|")
    print("|---" * (len(COMMANDS) + 1) + "|")
    is_too_steep = False
    for dimension in arguments.dimensions:
        shape = SHAPES[dimension]
        size = getattr(shape, dimension)
        small = measure(shape, arguments.runs)
        large = measure(replace(shape, **{dimension: 10 * size}), arguments.runs)
        cells = [" / ".join(map(growth, idle[c], small[c], large[c], NOISE)) for c in COMMANDS]
        print(f"| {size:,} to {10 * size:,} {dimension} |", " | ".join(cells), "|", flush=True)
        is_too_steep |= any("!" in cell for cell in cells)
        for name in COMMANDS if arguments.verbose else ():
            costs = (f"{s:.3f} s {mb:.0f} MB" for s, mb in (idle[name], small[name], large[name]))
            print(f"{name}:", ", ".join(costs), file=sys.stderr)
    sys.exit(is_too_steep)


if __name__ == "__main__":
    main()
