"""Counts the rounds and the bytes that a tree costs. Ranks are threads, linked over loopback."""

import argparse
import secrets
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import hedgerow as hr
from hedgerow._core import Network


def traffic(table: Any, ranks: int, formula: str, **parameters: Any) -> list[float]:
    """The rounds of a fit, the MB that the average rank sends, and the most that any receives."""
    key = secrets.token_bytes(32)
    networks = [Network("127.0.0.1", 0, key, 600) for _ in range(ranks)]
    addresses = [("127.0.0.1", network.port) for network in networks]

    def fit(rank: int) -> None:
        networks[rank].connect(rank, addresses)
        own = table[len(table) * rank // ranks : len(table) * (rank + 1) // ranks]
        hr.train(own, formula, collective=networks[rank], threads=1, verbose=False, **parameters)
        networks[rank].close()

    with ThreadPoolExecutor(ranks) as pool:
        list(pool.map(fit, range(ranks)))
    sent = sum(network.bytes_sent for network in networks) / ranks
    received = max(network.bytes_received for network in networks)
    return [networks[0].rounds, sent / 1e6, received / 1e6]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--formula", default="dep_delayed_15min ~ .")
    parser.add_argument("--ranks", type=int, nargs="+", default=[2, 10, 100])
    parser.add_argument("--trees", type=int, default=10)
    arguments = parser.parse_args()

    table = hr.read(arguments.data).to_arrow()
    options = {"max_depth": 10, "max_bins": 100, "categorical_splits": "one_hot"}
    print("| Ranks | Rounds | MB sent, mean | MB received, most |\n|---|---|---|---|")
    for ranks in arguments.ranks:
        before, whole = (
            traffic(table, ranks, arguments.formula, trees=trees, **options)
            for trees in (0, arguments.trees)
        )
        rounds, sent, received = (
            (b - a) / arguments.trees for a, b in zip(before, whole, strict=True)
        )
        print(f"| {ranks} | {rounds:.0f} | {sent:.2f} | {received:.2f} |", flush=True)


if __name__ == "__main__":
    main()
