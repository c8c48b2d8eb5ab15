"""How a dataset shows in a notebook."""

from typing import TYPE_CHECKING

from hedgerow import _core

if TYPE_CHECKING:
    from hedgerow.dataset import Dataset


def dataset_html(dataset: "Dataset") -> str:
    """The names, types and first rows. No more of the data is read than those need."""
    return _core.preview_html(dataset._native)
