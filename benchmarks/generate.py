"""Seeded synthetic tables, so that anyone can repeat a benchmark without a download."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import scipy.sparse

LABEL = "label"
WEIGHT = "weight"
GROUP = "group"


def _skewed(rng: np.random.Generator, levels: int, rows: int) -> npt.NDArray[np.int32]:
    share = 1 / (np.arange(levels) + 4.0) ** 1.5
    return rng.choice(levels, size=rows, p=share / share.sum()).astype(np.int32)


def flights(rows: int, seed: int) -> pa.Table:
    """The shape of the airline benchmark: six categories and two numbers."""
    rng = np.random.default_rng([1, seed])
    sizes = {"month": 12, "day": 31, "weekday": 7, "carrier": 22, "origin": 300, "dest": 300}
    codes = {
        name: rng.integers(size, size=rows, dtype=np.int32)
        if name in ("month", "day", "weekday")
        else _skewed(rng, size, rows)
        for name, size in sizes.items()
    }
    minute = rng.integers(300, 1440, rows)
    world = np.random.default_rng(0)
    distance = world.integers(100, 2800, (300, 300))[codes["origin"], codes["dest"]]
    score = -1.7 + (minute - 870) / 400
    effects: list[tuple[str, ...]] = [(name,) for name in sizes]
    effects += [("month", "day"), ("origin", "month", "day"), ("carrier", "origin")]
    for names in effects:
        table = world.normal(0, 0.2 if len(names) == 1 else 0.4, [sizes[name] for name in names])
        score += table[tuple(codes[name] for name in names)]
    columns = {
        name: pa.DictionaryArray.from_arrays(codes[name], [f"{name}{i}" for i in range(size)])
        for name, size in sizes.items()
    }
    numbers = {"time": minute // 60 * 100 + minute % 60, "distance": distance}
    return pa.table({**columns, **numbers, LABEL: rng.logistic(size=rows) < score})


def _score(x: Sequence[npt.NDArray[Any]], world: np.random.Generator) -> npt.NDArray[Any]:
    score = np.zeros(len(x[0]), np.float32)
    for _ in range(20):
        a, b = world.integers(len(x), size=2)
        score += world.normal(0, 0.4) * (x[a] + np.sin(2 * x[a]) * x[b])
    return score


def _numeric(rows: int, seed: int, width: int, missing: float) -> pa.Table:
    rng = np.random.default_rng([2, seed])
    x = rng.standard_normal((width, rows), dtype=np.float32)
    score = _score(list(x), np.random.default_rng(0))
    if missing:
        x[rng.random(x.shape, dtype=np.float32) < missing] = np.nan
    columns = {f"x{i}": x[i] for i in range(width)}
    return pa.table({**columns, LABEL: rng.logistic(size=rows) < score})


def dense(rows: int, seed: int) -> pa.Table:
    """Thirty real columns."""
    return _numeric(rows, seed, width=30, missing=0)


def wide(rows: int, seed: int) -> pa.Table:
    """A thousand real columns, a fifth of the values missing."""
    return _numeric(rows, seed, width=1000, missing=0.2)


def small(rows: int, seed: int) -> pa.Table:
    """Twenty real columns."""
    return _numeric(rows, seed, width=20, missing=0)


def _with_label(table: pa.Table, label: npt.NDArray[Any]) -> pa.Table:
    return table.drop_columns(LABEL).append_column(LABEL, pa.array(label))


def _scores(table: pa.Table, outputs: int) -> npt.NDArray[Any]:
    world = np.random.default_rng(0)
    x = [column.to_numpy() for column in table.drop_columns(LABEL).columns]
    return np.array([_score(x, world) for _ in range(outputs)])


def regression(rows: int, seed: int) -> pa.Table:
    """Thirty real columns, and a label with heavy tails."""
    table = dense(rows, seed)
    return _with_label(
        table, _scores(table, 1)[0] + np.random.default_rng([3, seed]).standard_t(4, rows)
    )


def classes(rows: int, seed: int) -> pa.Table:
    """Thirty real columns, and ten classes."""
    table = dense(rows, seed)
    noise = np.random.default_rng([4, seed]).gumbel(size=(10, rows))
    return _with_label(table, np.argmax(_scores(table, 10) + noise, axis=0))


def ranking(rows: int, seed: int) -> pa.Table:
    """Thirty real columns, five grades of relevance, and groups of 10 to 200 rows."""
    table, rng = dense(rows, seed), np.random.default_rng([5, seed])
    grades = np.digitize(_scores(table, 1)[0] + rng.logistic(size=rows), [0, 2, 4, 6])
    sizes = rng.integers(10, 201, rows // 10 + 1)
    return _with_label(table, grades).append_column(
        GROUP, pa.array(np.repeat(np.arange(len(sizes)), sizes)[:rows])
    )


def weighted(rows: int, seed: int) -> pa.Table:
    """Thirty real columns, and log-normal weights."""
    return dense(rows, seed).append_column(
        WEIGHT, pa.array(np.random.default_rng([6, seed]).lognormal(0, 0.5, rows))
    )


def counts(
    rows: int, seed: int, width: int = 30_000, draws: int = 45
) -> tuple[Any, npt.NDArray[Any]]:
    """Word counts: a CSR matrix with about forty values a row, by Zipf's law; and its labels."""
    rng, world = np.random.default_rng([7, seed]), np.random.default_rng(0)
    share = 1 / (np.arange(width) + 10.0)
    words = world.permutation(width).astype(np.int32)[
        rng.choice(width, rows * draws, p=share / share.sum())
    ]
    values = rng.geometric(0.7, len(words)).astype(np.float32)
    matrix = scipy.sparse.csr_matrix((values, words, np.arange(rows + 1) * draws), (rows, width))
    matrix.sum_duplicates()
    score = matrix @ (world.normal(size=width) * (world.random(width) < 0.2))
    return matrix, rng.logistic(size=rows) < score / 2


SHAPES: dict[str, Callable[[int, int], pa.Table]] = {
    "flights": flights,
    "dense": dense,
    "wide": wide,
}
