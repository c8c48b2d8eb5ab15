"""Times one fit and its predictions through each interface, beside Polars with LightGBM."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

import hedgerow as hr
from cases import Rows, Settings, as_rows
from contenders import category_positions, contenders
from timing import best_seconds

TREES = 100
DEPTH = 10


def _polars_frame(path: Path, label: str) -> tuple[pl.DataFrame, Any]:
    frame = pl.read_csv(path).with_columns(pl.col(pl.String).exclude(label).cast(pl.Categorical))
    return frame.drop(label), (frame[label] == frame[label].max()).to_numpy()


def _lightgbm(path: Path, label: str, mode: str) -> None:
    frame, y = _polars_frame(path, label)
    table = as_rows(frame.with_columns(pl.Series(label, y)).to_arrow(), label).x
    settings = Settings(TREES, DEPTH, splits="one_hot")
    peer = next(c for c in contenders(table, settings) if (c.library, c.mode) == ("LightGBM", mode))
    peer.fit(Rows(peer.encode(table), y), category_positions(table), settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path)
    parser.add_argument("--label", required=True, help="a column of two values")
    parser.add_argument("--runs", type=int, default=1)
    arguments = parser.parse_args()
    path, label = arguments.csv, arguments.label
    how: dict[str, Any] = {"trees": TREES, "max_depth": DEPTH, "categorical_splits": "one_hot"}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in how.items()]
    x, y = _polars_frame(path, label)
    fitted = hr.train(x, label=y, **how, verbose=False)
    estimator = hr.Classifier(**how).fit(x, y)

    with tempfile.TemporaryDirectory() as folder:

        def command(*words: object) -> None:
            subprocess.run(
                [sys.executable, "-m", "hedgerow", *map(str, words)],
                cwd=folder,
                check=True,
                capture_output=True,
            )

        jobs: dict[str, Callable[[], object]] = {
            "Train from the file: the command": partial(
                command, "train", path.resolve(), f"--formula=`{label}` ~ .", "--model=m", *flags
            ),
            "Train from the file: `hr.train`": partial(
                hr.train, path, label=label, **how, verbose=False
            ),
            **{
                f"Train from the file: Polars, LightGBM ({mode})": partial(
                    _lightgbm, path, label, mode
                )
                for mode in ("matrix, row-wise", "one-hot CSR, row-wise")
            },
            "Train from memory: `hr.train`": partial(hr.train, x, label=y, **how, verbose=False),
            "Train from memory: `hr.Classifier`": partial(hr.Classifier(**how).fit, x, y),
            "Score the file: the command, to Arrow": partial(
                command, "predict", "m", path.resolve(), "--output=p.arrow"
            ),
            "Score the file: `predict`": partial(fitted.predict, path),
            "Score from memory: `predict`": partial(fitted.predict, x),
            "Score from memory: `predict_proba`": partial(estimator.predict_proba, x),
        }
        print(f"| {len(y):,} rows | Seconds |\n|---|---|")
        for name, job in jobs.items():
            print(f"| {name} | {best_seconds(job, arguments.runs):.3g} |", flush=True)


if __name__ == "__main__":
    main()
