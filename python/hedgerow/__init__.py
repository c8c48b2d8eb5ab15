"""From tables in files to gradient-boosted trees: fast, and the same however the work is split."""

from hedgerow import _arrow  # noqa: F401  (must load before the extension)
from hedgerow._core import version as __version__
from hedgerow.dataset import Dataset, read
from hedgerow.errors import (
    DataError,
    DataWarning,
    Error,
    FileError,
    NotFoundError,
    OutOfMemoryError,
    UsageError,
)
from hedgerow.model import Model, load_model
from hedgerow.training import train

__all__ = [
    "DataError",
    "DataWarning",
    "Dataset",
    "Error",
    "FileError",
    "Model",
    "NotFoundError",
    "OutOfMemoryError",
    "UsageError",
    "__version__",
    "load_model",
    "read",
    "train",
]
