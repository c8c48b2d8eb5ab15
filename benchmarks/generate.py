"""Seeded synthetic tables, so that anyone can repeat a benchmark without a download."""

from collections.abc import Callable

import numpy as np
import numpy.typing as npt
import pyarrow as pa

LABEL = "label"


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


def _numeric(rows: int, seed: int, width: int, missing: float) -> pa.Table:
    rng = np.random.default_rng([2, seed])
    x = rng.standard_normal((width, rows), dtype=np.float32)
    world = np.random.default_rng(0)
    score = np.zeros(rows, np.float32)
    for _ in range(20):
        a, b = world.integers(width, size=2)
        score += world.normal(0, 0.4) * (x[a] + np.sin(2 * x[a]) * x[b])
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


SHAPES: dict[str, Callable[[int, int], pa.Table]] = {
    "flights": flights,
    "dense": dense,
    "wide": wide,
}
