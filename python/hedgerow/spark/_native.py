"""The native names that only Spark needs."""

from hedgerow._core import (
    Network,
    drain_arrow,
    files_in,
    formula_columns,
    preferred_partitions,
    remove_files,
)

__all__ = [
    "Network",
    "drain_arrow",
    "files_in",
    "formula_columns",
    "preferred_partitions",
    "remove_files",
]
