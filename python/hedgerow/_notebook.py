"""How a dataset shows in a notebook."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hedgerow import _explain
    from hedgerow.dataset import Dataset
else:
    from hedgerow import _core as _explain


def dataset_html(dataset: "Dataset") -> str:
    """The names, types and first rows. No more of the data is read than those need."""
    return _explain.preview_html(dataset._native)
