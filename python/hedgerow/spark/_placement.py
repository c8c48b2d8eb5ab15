"""How many workers train, and how the rows reach them."""

from dataclasses import dataclass

from pyspark.sql import DataFrame, functions

from hedgerow.errors import UsageError
from hedgerow.spark._cluster import Cluster, Pinned, estimated_bytes, pin
from hedgerow.spark._parcels import pack

_BYTES_WORTH_A_WORKER = 4 << 20
_MOST_WORKERS_PER_EXECUTOR = 4  # past that, the links among them cost more than a shuffle


@dataclass(frozen=True)
class Placement:
    frame: DataFrame  # a partition for each worker
    workers: int
    is_packed: bool = False


def require_barrier(frame: DataFrame) -> None:
    setting = "spark.dynamicAllocation.enabled"
    if (frame.sparkSession.conf.get(setting, None) or "").lower() == "true":
        raise UsageError(
            "the workers must all run at once, which Spark cannot arrange under dynamic "
            f"allocation; set {setting} to false, or use numWorkers=1"
        )


def _require_slots(cluster: Cluster, workers: int) -> None:
    if cluster.slots is not None and cluster.slots < workers:
        raise UsageError(
            f"training needs {workers} task slots at once, and the cluster has {cluster.slots}; "
            "add executors, or lower numWorkers or spark.task.cpus"
        )


def _can_stay(rows: Pinned, cluster: Cluster, workers: int, is_asked: bool) -> bool:
    """Whether each partition can be a worker, with no shuffle."""
    most = min(cluster.slots or 0, _MOST_WORKERS_PER_EXECUTOR * cluster.executors)
    return rows.allows_barrier and workers <= (rows.partitions or 0) <= (
        workers if is_asked else most
    )


def _by_group(frame: DataFrame, workers: int, group: str) -> DataFrame:
    numbered = frame.withColumn("place", functions.monotonically_increasing_id())
    return numbered.repartition(workers, group).sortWithinPartitions(group, "place").drop("place")


def place(
    frame: DataFrame, cluster: Cluster, asked: int | None, *, group: str | None, keep_order: bool
) -> Placement:
    """`group` names a column whose equal values must be on one worker."""
    if asked != 1:  # one worker is an ordinary task, which can wait for a slot
        _require_slots(cluster, asked or 1)
    size = estimated_bytes(frame)
    useful = cluster.executors if size is None else size // _BYTES_WORTH_A_WORKER + 1
    workers = asked or min(useful, cluster.executors, cluster.slots or useful)
    if group is not None:
        return Placement(_by_group(frame, workers, group), workers)
    if workers == 1 and size is not None and size < _BYTES_WORTH_A_WORKER:
        return Placement(frame.coalesce(1), 1)

    rows = pin(frame)
    if _can_stay(rows, cluster, workers, is_asked=asked is not None):
        return Placement(rows.frame, rows.partitions or workers)
    parcels = pack(rows.frame)
    if keep_order:
        parcels = parcels.repartitionByRange(workers, "place").sortWithinPartitions("place")
    else:
        parcels = parcels.repartition(workers)
    return Placement(parcels, workers, is_packed=True)
