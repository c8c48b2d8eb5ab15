"""Times binning plus training for hedgerow, LightGBM, XGBoost and CatBoost, on a grid of cases.

Each run has a process of its own, under a cap on memory, and starts from data in memory in the
form that its library takes. A short trial picks each peer's fastest mode. A peer is stopped once it
has taken longer than the fastest peer so far, and is not run if its trial foretells far longer.
"""

import argparse
import dataclasses
import importlib
import json
import multiprocessing
import os
import resource
import signal
import time
from multiprocessing.connection import Connection
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from cases import CASES, Rows, Settings, as_rows, measure
from contenders import Contender, category_positions, contenders

TRIAL_TREES = 6
TRIAL_ROWS = 2_000_000  # with fewer, the cache would favour other modes
MEMORY_CAP = 16 << 30
FIRST_TIME_CAP = 300
LIBRARIES = ["hedgerow", "LightGBM quantized", "LightGBM", "XGBoost", "CatBoost"]


@dataclasses.dataclass(frozen=True)
class Result:
    seconds: float
    binning_seconds: float = 0
    metric: str = ""  # none if the run was stopped, or was a trial
    failure: str = ""


def _run_here(
    contender: Contender,
    train: Rows,
    test: Rows | None,
    settings: Settings,
    cap: float,
    pipe: Connection,
) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    categories = category_positions(train.x)
    train = dataclasses.replace(train, x=contender.encode(train.x))
    runs: list[Result] = []
    try:
        # A short run is repeated, since other load on the machine can only add time.
        while len(runs) < (5 if test else 1) and sum(run.seconds for run in runs) < 3:
            signal.setitimer(signal.ITIMER_REAL, cap if cap > 3 else 10)
            start = time.perf_counter()
            fit = contender.fit(train, categories, settings)
            runs.append(Result(time.perf_counter() - start, fit.binning_seconds))
    except Exception as error:
        pipe.send(Result(float("inf"), failure=f"failed: {str(error)[:60]}"))
        return
    signal.setitimer(signal.ITIMER_REAL, 0)
    metric = (
        measure(settings.objective, test, fit.predict(contender.encode(test.x))) if test else ""
    )
    pipe.send(dataclasses.replace(min(runs, key=lambda run: run.seconds), metric=metric))


def _run(
    contender: Contender, train: Rows, test: Rows | None, settings: Settings, cap: float
) -> Result:
    importlib.import_module(contender.library.split()[0].lower())
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(
        target=_run_here, args=(contender, train, test, settings, cap, theirs)
    )
    process.start()
    process.join()
    if ours.poll():
        result: Result = ours.recv()
        return result
    was_stopped = process.exitcode == -signal.SIGALRM
    return Result(float("inf"), failure=f"over {cap:.1f}" if was_stopped else "crashed")


def _fastest_mode(
    modes: list[Contender], train: Rows, settings: Settings
) -> tuple[Contender, float]:
    """Also its time for all the rows and trees, as its trial foretells."""
    part = train[:TRIAL_ROWS] if len(train.y) > TRIAL_ROWS else train

    def foretold_seconds(contender: Contender) -> float:
        trial = _run(contender, part, None, dataclasses.replace(settings, trees=TRIAL_TREES), 30)
        boosting = (trial.seconds - trial.binning_seconds) * settings.trees / TRIAL_TREES
        return (trial.binning_seconds + boosting) * len(train.y) / len(part.y)

    return min(((mode, foretold_seconds(mode)) for mode in modes), key=lambda pair: pair[1])


def _read(path: str) -> pa.Table:
    return pyarrow.parquet.read_table(path) if ".parquet" in path else pyarrow.csv.read_csv(path)


def _load(name: str, arguments: argparse.Namespace) -> tuple[Rows, Rows]:
    if name.startswith("airline") and arguments.airline:
        train, test = map(_read, arguments.airline)
        both = as_rows(pa.concat_tables([train, test.cast(train.schema)]), "dep_delayed_15min")
        return both[: len(train)], both[len(train) :]
    rows = round(CASES[name].rows * arguments.scale)
    make = CASES[name].make
    return as_rows(make(rows, arguments.seed)), as_rows(
        make(min(rows, 200_000), arguments.seed + 1)
    )


def _compare(name: str, arguments: argparse.Namespace) -> dict[str, object]:
    train, test = _load(name, arguments)
    settings = dataclasses.replace(CASES[name].settings, threads=arguments.threads)
    field = contenders(train.x, settings)
    best: dict[str, Result] = {}
    # Which input suits a library shows only in its later trees, so each has a run of its own.
    for library in arguments.only or LIBRARIES:
        for encode in dict.fromkeys(c.encode for c in field if c.library == library):
            modes = [c for c in field if (c.library, c.encode) == (library, encode)]
            contender, foretold = (
                (modes[0], 0.0) if library == "hedgerow" else _fastest_mode(modes, train, settings)
            )
            cap = min(
                [FIRST_TIME_CAP, *(r.seconds for peer, r in best.items() if peer != "hedgerow")]
            )
            if max(arguments.margin * cap, 3) < foretold < float("inf"):
                result = Result(float("inf"), failure=f"about {foretold:.0f}, by its trial")
            else:
                result = _run(contender, train, test, settings, cap)
            timing = f"{result.failure} |"
            if not result.failure:
                best[library] = min(result, best.get(library, result), key=lambda r: r.seconds)
                ratio = result.seconds / next(iter(best.values())).seconds
                timing = f"{result.seconds:.3g} | {ratio:.1f}"
            cells = name, f"{len(train.y):,}", library, contender.mode, timing, result.metric
            print(f"| {' | '.join(cells)} |", flush=True)
    return {library: dataclasses.asdict(result) for library, result in best.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"default: all of {', '.join(CASES)}")
    parser.add_argument("--airline", nargs=2, metavar=("TRAIN", "TEST"), help="files for its cases")
    parser.add_argument("--scale", type=float, default=1, help="of the numbers of generated rows")
    parser.add_argument("--seed", type=int, default=1, help="of generated data")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument(
        "--margin",
        type=float,
        default=1.5,
        help="skip a peer whose trial foretells this many times the best",
    )
    parser.add_argument("--only", nargs="+", metavar="LIBRARY", help="as named in the output")
    parser.add_argument(
        "--json", type=Path, help="a file in which to add the results, for chart.py"
    )
    arguments = parser.parse_args()
    print(
        "| Case | Rows | Library | Input and mode | Seconds | Ratio | Test metric |\n"
        + "|---" * 7
        + "|",
        flush=True,
    )
    for name in arguments.cases or CASES:
        result = _compare(name, arguments)
        if arguments.json:
            earlier = json.loads(arguments.json.read_text()) if arguments.json.exists() else {}
            arguments.json.write_text(json.dumps({**earlier, name: result}))


if __name__ == "__main__":
    main()
