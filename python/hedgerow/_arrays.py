"""Labels, weights, offsets and groups that come as arrays beside a table."""

from collections.abc import Mapping, Sized
from typing import Any

from hedgerow.dataset import Dataset
from hedgerow.errors import UsageError

# By role, the column that an array becomes in training.
ARRAY_COLUMNS = {role: f"({role})" for role in ("label", "weight", "offset", "group")}


def _group_of_each_row(group: Any, dataset: Dataset) -> Any:
    """Fewer values than rows are the sizes of consecutive groups."""
    import numpy as np

    rows = len(dataset)
    if len(group) == rows:
        return group
    sizes = np.asarray(group)
    if (
        sizes.dtype.kind not in "iuf"
        or np.any(sizes % 1 != 0)
        or np.any(sizes < 0)
        or sizes.sum() != rows
    ):
        raise UsageError(
            f"group must have a value for each of the {rows} rows, or sizes that add up to that"
        )
    return np.repeat(np.arange(len(sizes)), sizes.astype("int64"))


def with_arrays(dataset: Dataset, columns: Mapping[str, str], arrays: Mapping[str, Any]) -> Dataset:
    """Joins each of `arrays` to the table, as the column that `columns` names for its role."""
    for role, values in arrays.items():
        if role not in columns:
            raise UsageError(f"{role} cannot be given, since the model has no column for it")
        if isinstance(values, str) or columns[role] in dataset.columns:
            raise UsageError(
                f"{role} takes an array, for data that has no column {columns[role]!r}"
            )
        if not isinstance(values, Sized) and not hasattr(values, "__arrow_c_stream__"):
            raise UsageError(f"{role} needs a value for each row, not {values!r}")
        dataset = dataset._with_column(
            columns[role], _group_of_each_row(values, dataset) if role == "group" else values
        )
    for role in ("offset", "group"):
        if columns.get(role) == ARRAY_COLUMNS[role] and columns[role] not in dataset.columns:
            raise UsageError(f"{role} was an array in training, so these rows need one too")
    return dataset
