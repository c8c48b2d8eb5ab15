"""From tables in files to gradient-boosted trees: fast, and the same however the work is split."""

import atexit
from typing import TYPE_CHECKING

from hedgerow import _arrow  # noqa: F401  (must load before the extension)
from hedgerow._core import close_filesystems as _close_filesystems
from hedgerow._core import version as __version__
from hedgerow.dataset import Dataset, read, set_checkpoint_memory
from hedgerow.errors import (
    DataError,
    DataWarning,
    Error,
    FileError,
    NotFoundError,
    OutOfMemoryError,
    UsageError,
)
from hedgerow.formula import Encoder, Formula, load_encoder
from hedgerow.loader import CsrBatch, Loader, Ragged, RaggedBatch, Sparse
from hedgerow.matrix import read_matrix, write_matrix
from hedgerow.model import Model, import_model, load_model
from hedgerow.store import Prepared, Store
from hedgerow.training import cross_validate, train

__all__ = [
    "CsrBatch",
    "DataError",
    "DataWarning",
    "Dataset",
    "Encoder",
    "Error",
    "FileError",
    "Formula",
    "Loader",
    "Model",
    "NotFoundError",
    "OutOfMemoryError",
    "Prepared",
    "Ragged",
    "RaggedBatch",
    "Sparse",
    "Store",
    "UsageError",
    "__version__",
    "cross_validate",
    "import_model",
    "load_encoder",
    "load_model",
    "read",
    "read_matrix",
    "set_checkpoint_memory",
    "train",
    "write_matrix",
]

atexit.register(_close_filesystems)

# The estimators need scikit-learn, so they load on first use and are left out of __all__.
if TYPE_CHECKING:
    from hedgerow.estimators import Classifier as Classifier
    from hedgerow.estimators import Ranker as Ranker
    from hedgerow.estimators import Regressor as Regressor
else:

    def __getattr__(name):
        if name not in ("Classifier", "Ranker", "Regressor"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from hedgerow import estimators

        return getattr(estimators, name)
