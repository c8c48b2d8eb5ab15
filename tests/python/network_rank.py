"""One rank of test_network's jobs. It talks with the test in lines of JSON."""

import hashlib
import json
import sys
import time

import numpy as np

import hedgerow as hr
from hedgerow._core import Network


def fit(rank, ranks, trees, collective=None):
    x = np.random.default_rng(0).normal(size=(6000, 40))
    x, y = x[rank::ranks], (x[:, 0] * x[:, 1] > 0)[rank::ranks]
    options = {"max_depth": 8, "threads": 1, "verbose": False, "collective": collective}
    model = hr.train(x, label=y, trees=trees, **options)
    return hashlib.sha256(model._native.to_bytes()).hexdigest()


def say(**fields):
    print(json.dumps(fields), flush=True)


def main(host, key, timeout):
    network = Network(host, 0, key.encode(), float(timeout))
    say(port=network.port)
    job = json.loads(input())
    try:
        network.connect(job["rank"], [tuple(address) for address in job["addresses"]])
        network.gather(b"")
        say(connected=True)
        time.sleep(job["delay"])
        say(model=fit(job["rank"], len(job["addresses"]), job["trees"], network))
    except hr.Error as error:
        say(error=str(error))
    network.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
