"""What Spark's public interface does not tell: the cluster's slots, and the shape of a plan.

Everything that reaches into the JVM is here. Spark Connect has no JVM to ask.
"""

import time
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame, SparkSession

_OVERHEAD = "spark.executor.memoryOverhead"


@dataclass(frozen=True)
class Cluster:
    executors: int
    slots: int | None  # how many tasks can run at once, if that is known
    executor_cores: int
    overhead_bytes: int | None  # an executor's memory outside the heap, if the user has set it


def _is_connect(spark: SparkSession) -> bool:
    return not hasattr(spark, "_jsc")


def _survey(spark: SparkSession) -> Cluster:
    task_cores = int(spark.conf.get("spark.task.cpus", None) or 1)
    if _is_connect(spark):
        executors = int(spark.conf.get("spark.executor.instances", None) or 1)
        cores = int(spark.conf.get("spark.executor.cores", None) or task_cores)
        return Cluster(executors, None, cores, None)
    context = spark._jsc.sc()
    slots = context.maxNumConcurrentTasks(context.resourceProfileManager().defaultResourceProfile())
    executors = max(context.getExecutorMemoryStatus().size() - 1, 1)  # the driver is listed too
    overhead = spark.conf.get(_OVERHEAD, None) or "0"
    overhead_bytes = (
        int(overhead) << 20 if overhead.isdigit() else context.conf().getSizeAsBytes(_OVERHEAD)
    )
    return Cluster(
        executors, slots, max(slots * task_cores // executors, 1), overhead_bytes or None
    )


def survey(spark: SparkSession, slots: int = 1, patience: float = 0) -> Cluster:
    """The cluster, once it has `slots` or after `patience` seconds.

    A new application is given as long as Spark itself allows for its executors to register.
    """
    deadline = time.time() + patience
    if not _is_connect(spark) and not spark._jsc.sc().isLocal():
        setting = "spark.scheduler.maxRegisteredResourcesWaitingTime"
        allowed = spark._jsc.sc().conf().getTimeAsMs(setting, "30s")
        deadline = max(deadline, (spark.sparkContext.startTime + allowed) / 1000)
    while True:
        cluster = _survey(spark)
        if cluster.slots is None or cluster.slots >= slots or time.time() >= deadline:
            return cluster
        time.sleep(0.1)


def estimated_bytes(frame: DataFrame) -> int | None:
    """The optimiser's rough estimate: of files, their compressed size."""
    if _is_connect(frame.sparkSession):
        return None
    return int(str(frame._jdf.queryExecution().optimizedPlan().stats().sizeInBytes()))


@dataclass(frozen=True)
class Pinned:
    """A frame whose partitions are settled, and whose shuffles will not be run again."""

    frame: DataFrame
    partitions: int | None
    allows_barrier: bool


def pin(frame: DataFrame) -> Pinned:
    spark = frame.sparkSession
    if _is_connect(spark):
        return Pinned(frame, None, False)
    rows = frame._jdf.queryExecution().toRdd()
    partitions = rows.getNumPartitions()
    # Spark refuses a barrier stage in which the number of partitions changes: a union, a coalesce.
    chain: Any = rows.getNarrowAncestors()
    is_even = all(chain.apply(i).getNumPartitions() == partitions for i in range(chain.size()))
    pinned = spark._jsparkSession.internalCreateDataFrame(rows, frame._jdf.schema(), False)
    return Pinned(DataFrame(pinned, spark), partitions, is_even)
