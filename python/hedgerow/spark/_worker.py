"""One task of a fit: it reads its rows, meets the others and trains."""

import itertools
import json
import os
import pickle
import time
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from pyspark import BarrierTaskContext, TaskContext

from hedgerow._core import Network, drain_arrow
from hedgerow.dataset import Dataset
from hedgerow.errors import Error
from hedgerow.model import Model
from hedgerow.spark._cluster import Cluster
from hedgerow.spark._layout import Layout
from hedgerow.spark._parcels import Batches, unpack
from hedgerow.spark._scratch import Scratch
from hedgerow.training import train

_BATCH_ROWS = 1 << 16
_BATCH_BYTES = 32 << 20


@dataclass(frozen=True)
class Assignment:
    """What every worker is told."""

    layout: Layout
    formula: str
    parameters: dict[str, Any]
    classes_in: str | None  # the label, if its number of classes is to choose the objective
    port: int
    timeout: float
    name: str
    key: bytes = field(repr=False)


@dataclass
class Report:
    """What one worker did."""

    rows: int = 0
    threads: int = 0
    reading_seconds: float = 0
    training_seconds: float = 0
    rounds: int = 0
    bytes_sent: int = 0
    resumed_trees: int = 0  # from a checkpoint on the executors' disks


@dataclass
class Outcome:
    report: Report = field(default_factory=Report)
    model: Model | None = None
    error: Error | None = None
    messages: list[str] = field(default_factory=list)


def _joined(batches: Iterable[Any]) -> Batches:
    """Spark's small batches, joined to about the size that the engine works in."""
    held: list[Any] = []
    rows = size = 0
    for batch in batches:
        if held and (rows + len(batch) > _BATCH_ROWS or size > _BATCH_BYTES):
            yield pa.concat_batches(held)
            held, rows, size = [], 0, 0
        held.append(batch)
        rows += len(batch)
        size += batch.get_total_buffer_size()
    if held:
        yield pa.concat_batches(held)


def _read(batches: Batches, layout: Layout, threads: int, memory: str) -> Dataset:
    named = (layout.batch(batch.columns) for batch in _joined(batches))
    first = next(named, layout.batch())
    stream = pa.RecordBatchReader.from_batches(first.schema, itertools.chain([first], named))
    return Dataset(drain_arrow(stream.__arrow_c_stream__(), threads, memory))


def _classification(data: Dataset, label: str, network: Network) -> str:
    own = data.select(label).to_arrow()[0].unique().drop_null()[:3].to_pylist()
    classes = set().union(*map(json.loads, network.gather(json.dumps(own, default=str).encode())))
    return "softmax" if len(classes) > 2 else "logistic"


class Worker:
    def __init__(self, assignment: Assignment, cluster: Cluster) -> None:
        task = TaskContext.get()
        assert task is not None
        self._assignment = assignment
        self._barrier = task if isinstance(task, BarrierTaskContext) else None
        self._rank = task.partitionId()
        self._scratch = Scratch(assignment.name, task.taskAttemptId())

        self._host, sharers = "127.0.0.1", 1
        if self._barrier:
            executors = [info.address for info in self._barrier.getTaskInfos()]
            sharers = executors.count(executors[self._rank])
            self._host = os.environ.get("SPARK_LOCAL_IP", "")
            if self._host in ("", "0.0.0.0", "::"):
                self._host = executors[self._rank].rpartition(":")[0].strip("[]")
        self._parameters = {
            "threads": max(cluster.executor_cores // sharers, task.cpus()),
            "memory": cluster.overhead_bytes and cluster.overhead_bytes // sharers,
            **assignment.parameters,
        }
        self._network = Network(self._host, assignment.port, assignment.key, assignment.timeout)

    def _meet(self) -> None:
        own = (self._host, self._network.port)
        addresses = [own]
        if self._barrier:
            addresses = [
                tuple(json.loads(text)) for text in self._barrier.allGather(json.dumps(own))
            ]
        self._network.connect(self._rank, addresses)

    def _train(self, batches: Batches, report: Report) -> Model:
        assignment, parameters, network = self._assignment, self._parameters, self._network
        start = time.perf_counter()
        # Spark's allGather takes a second, which the reading hides.
        with ThreadPoolExecutor(1) as background:
            meeting = background.submit(self._meet)
            memory = str(parameters["memory"] or "")
            data = _read(batches, assignment.layout, parameters["threads"], memory)
            meeting.result()
        report.rows, report.threads = len(data), parameters["threads"]
        if assignment.classes_in is not None:
            parameters["objective"] = _classification(data, assignment.classes_in, network)
        if "store" not in parameters:
            parameters.update(self._scratch.parameters)
            report.resumed_trees = self._scratch.recover(network)
        report.reading_seconds = time.perf_counter() - start

        is_first = self._rank == 0
        model = train(data, assignment.formula, collective=network, verbose=is_first, **parameters)
        report.training_seconds = time.perf_counter() - start - report.reading_seconds
        report.rounds, report.bytes_sent = network.rounds, network.bytes_sent
        return model

    def run(self, batches: Batches) -> Outcome:
        """A lost peer fails the task, so that Spark ends the stage. Other errors are returned."""
        outcome = Outcome()
        try:
            with warnings.catch_warnings(record=True) as caught:
                model = self._train(batches, outcome.report)
            outcome.model = model if self._rank == 0 else None
            outcome.messages = [str(warning.message) for warning in caught]
            self._scratch.remove(self._network)
        except Error as error:
            self._network.abort(str(error))
            self._scratch.remove_if_useless()
            if self._network.fault == "link":
                raise
            outcome.error = error if self._network.fault != "peer" else None
        finally:
            self._network.close()
        return outcome


def work(
    assignment: Assignment, cluster: Cluster, is_packed: bool, batches: Iterable[Any]
) -> Iterator[Any]:
    outcome = Worker(assignment, cluster).run(unpack(batches) if is_packed else iter(batches))
    yield pa.record_batch({"outcome": [pickle.dumps(outcome)]})
