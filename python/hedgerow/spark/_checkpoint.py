"""Caching a frame in a sensible number of partitions."""

import re

from pyspark import StorageLevel
from pyspark.sql import DataFrame

from hedgerow._core import preferred_partitions
from hedgerow.errors import UsageError
from hedgerow.spark._cluster import pin, survey

_SMALL_BYTES = 16 << 20
_SAMPLE_ROWS = 1000
_TOLERANCE = 1.2  # a count of partitions within this factor of the preferred one is left alone

# Whether each uses the disk, uses memory, is off the heap and is deserialised.
_LEVELS = {
    "none": (False, False, False, False),
    "disk_only": (True, False, False, False),
    "memory_only": (False, True, False, True),
    "memory_only_ser": (False, True, False, False),
    "memory_and_disk": (True, True, False, True),
    "memory_and_disk_ser": (True, True, False, False),
    "off_heap": (True, True, True, False),
}
_OTHER_NAMES = {
    "disk": "disk_only",
    "memory": "memory_only",
    "compressed_memory": "memory_only_ser",
    "compressed_memory_and_disk": "memory_and_disk_ser",
    "memory_and_disk_deser": "memory_and_disk",
}


def _storage_level(level: str) -> StorageLevel:
    name = re.sub("_[23]$", "", level.lower())
    flags = _LEVELS.get(_OTHER_NAMES.get(name, name))
    if flags is None:
        raise UsageError(f"{level!r} is not a storage level; choose from {', '.join(_LEVELS)}")
    return StorageLevel(*flags, replication=1 if name == level.lower() else int(level[-1]))


def _is_stored(level: StorageLevel) -> bool:
    return level.useMemory or level.useDisk


def _measured_bytes(frame: DataFrame) -> int:
    """The optimiser knows only compressed sizes, and nothing of filters and joins."""
    sample = frame.limit(_SAMPLE_ROWS).toArrow()
    rows = len(sample) if len(sample) < _SAMPLE_ROWS else frame.count()
    return int(sample.nbytes) * rows // max(len(sample), 1)


def _preferred_count(size: int, slots: int) -> int:
    """A whole number of waves of tasks, unless the partitions would then be small."""
    waves = -(-preferred_partitions(size) // slots)
    return min(waves * slots, size // _SMALL_BYTES)


def checkpoint(frame: DataFrame, level: str | StorageLevel = "memory_and_disk") -> DataFrame:
    """The frame, persisted in about one partition for each 128 MiB, and at least one a slot.

    A frame that is small or already cached is returned as it is. `level` is a `StorageLevel`,
    Spark's name for one, or a level of `Dataset.checkpoint`.
    """
    wanted = _storage_level(level) if isinstance(level, str) else level
    if _is_stored(frame.storageLevel) or not _is_stored(wanted):
        return frame
    size = _measured_bytes(frame)
    if size < _SMALL_BYTES:
        return frame

    cluster = survey(frame.sparkSession)
    preferred = _preferred_count(size, cluster.slots or cluster.executors * cluster.executor_cores)
    rows = pin(frame)
    if rows.partitions is None or rows.partitions * _TOLERANCE < preferred:
        return rows.frame.repartition(preferred).persist(wanted)
    if rows.partitions > preferred * _TOLERANCE:
        return rows.frame.coalesce(preferred).persist(wanted)
    return rows.frame.persist(wanted)
