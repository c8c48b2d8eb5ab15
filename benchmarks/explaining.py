"""Times SHAP values against XGBoost's, on the same trees, and compares the values.

XGBoost runs in a process of its own, so that --peer-python can name a newer release's environment.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from timing import best_seconds


def _run_peer(folder: Path, threads: int) -> None:
    import xgboost as xgb

    booster = xgb.Booster({"nthread": threads}, model_file=folder / "model.json")
    matrix = xgb.DMatrix(np.load(folder / "rows.npy"))
    seconds = best_seconds(
        lambda: np.save(folder / "values.npy", booster.predict(matrix, pred_contribs=True)), runs=2
    )
    print(xgb.__version__, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a table, whose text columns are turned into codes")
    parser.add_argument("--label", default="dep_delayed_15min")
    parser.add_argument("--rows", type=int, default=2000, help="to explain")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--peer-python", action="append", help="may be given several times")
    parser.add_argument("--as-peer", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.as_peer:
        _run_peer(arguments.data, arguments.threads)
        return

    import hedgerow as hr

    frame = hr.read(arguments.data).to_pandas()
    labels = frame.pop(arguments.label)
    for name in frame.select_dtypes(exclude="number"):
        frame[name] = frame[name].factorize(sort=True)[0]
    matrix = frame.to_numpy("float32")
    model = hr.train(matrix, label=labels, trees=100, max_depth=10, min_leaf_rows=1, verbose=False)
    rows = matrix[: arguments.rows]
    explain = partial(model.contributions, rows, threads=arguments.threads)
    leaves = sum(model.tree_text(tree).count("(cover") for tree in range(model.trees))
    print(f"{rows.shape[1]} columns, {leaves / model.trees:.0f} leaves a tree\n")
    print("| Peer | hedgerow, rows/s | Peer, rows/s | Ratio | Largest difference |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model.export(folder / "model.json", format="xgboost")
        np.save(folder / "rows.npy", rows)
        for python in arguments.peer_python or [sys.executable]:
            command = [python, __file__, name, "--as-peer", f"--threads={arguments.threads}"]
            version, seconds = subprocess.check_output(command, text=True).split()
            ours, theirs = len(rows) / best_seconds(explain), len(rows) / float(seconds)
            difference = abs(explain() - np.load(folder / "values.npy")).max()
            print(
                f"| XGBoost {version} | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.1f} "
                f"| {difference:.1e} |"
            )


if __name__ == "__main__":
    main()
