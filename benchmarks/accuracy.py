"""Test loss and time on a folder of public sets, against the peers' losses in its peers.csv.

"Matched" is the loss of 100 trees over LightGBM's, and "Defaults" the loss at the defaults over
that of the best peer at its own.

Each set is a folder with train.parquet and test.parquet, whose label is `target`. A column
`log_exposure` is the offset of a Poisson model.
"""

import argparse
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import hedgerow as hr

OFFSET = "log_exposure"
LOSSES = {"logloss": "log_loss", "rmse": "rmse", "poisson_deviance": "poisson_deviance"}


def _catboost_seconds(table: pa.Table, cap: float) -> tuple[float, bool]:
    """At its defaults; and whether it finished within the cap."""
    import catboost

    frame = table.to_pandas()
    y, offset = frame.pop("target"), frame.pop(OFFSET) if OFFSET in frame else None
    text = list(frame.select_dtypes(exclude="number"))
    frame[text] = frame[text].fillna("")
    is_text = not pa.types.is_floating(table["target"].type) and offset is None
    kind: Any = catboost.CatBoostClassifier if is_text else catboost.CatBoostRegressor
    model = kind(
        verbose=False,
        allow_writing_files=False,
        **({} if offset is None else {"loss_function": "Poisson"}),
    )

    class Timer:
        def after_iteration(self, _info: object) -> bool:
            return time.perf_counter() - start < cap

    start = time.perf_counter()
    model.fit(catboost.Pool(frame, y, text, baseline=offset), callbacks=[Timer()])
    seconds = time.perf_counter() - start
    return seconds, seconds < cap


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--catboost", type=float, metavar="CAP", help="time it too, for up to these seconds a set"
    )
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", hr.DataWarning)
    peers = [
        row
        for row in pyarrow.csv.read_csv(arguments.folder / "peers.csv").to_pylist()
        if row["metric"] in LOSSES
    ]

    print("| Set | Matched | Defaults | Seconds | CatBoost's seconds |\n" + "|---" * 5 + "|")
    results = []
    for name in sorted({row["set"] for row in peers}):
        train, test = (
            pyarrow.parquet.read_table(arguments.folder / name / f"{part}.parquet")
            for part in ("train", "test")
        )
        own = [row for row in peers if row["set"] == name]
        best = min(row["value"] for row in own if row["setting"] == "default")
        matched = min(
            row["value"]
            for row in own
            if row["library"] == "lightgbm" and row["setting"] != "default"
        )
        how = {"objective": "poisson", "offset": OFFSET} if OFFSET in train.column_names else {}
        losses = []
        for trees in (100, None):
            start = time.perf_counter()
            model = hr.train(
                train, "target ~ .", trees=trees, seed=arguments.seed, verbose=False, **how
            )
            seconds = time.perf_counter() - start
            losses.append(model.evaluate(test)[LOSSES[own[0]["metric"]]])
        theirs, finished = (
            _catboost_seconds(train, arguments.catboost) if arguments.catboost else (np.nan, True)
        )
        results.append((losses[0] / matched, losses[1] / best, seconds, theirs))
        timings = f"{seconds:.1f} | {theirs:.1f}{'' if finished else ', stopped'}"
        print(f"| {name} | {results[-1][0]:.3f} | {results[-1][1]:.3f} | {timings} |", flush=True)
    columns = np.array(results).T
    summary = [*np.exp(np.log(columns[:2]).mean(axis=1)), *columns[2:].sum(axis=1)]
    print("| Geometric mean, or total | {:.3f} | {:.3f} | {:.1f} | {:.1f} |".format(*summary))


if __name__ == "__main__":
    main()
