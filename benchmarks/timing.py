import time
from collections.abc import Callable


def best_seconds(job: Callable[[], object], runs: int = 3) -> float:
    """The shortest of a few runs, since other load on the machine can only add time."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - start)
    return min(seconds)
