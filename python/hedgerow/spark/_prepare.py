"""Horovod's way to ask for prepared data."""

import os
from collections.abc import Sequence
from typing import Any

from pyspark.sql import DataFrame

from hedgerow.errors import UsageError
from hedgerow.spark._layout import column, formula_of, require_columns
from hedgerow.store import Prepared, Store


def prepare_data(
    num_processes: int,
    store: Store | str | os.PathLike[str],
    df: DataFrame,
    label_columns: Sequence[str],
    feature_columns: Sequence[str] | None = None,
    validation: float | str | None = None,
    sample_weight_col: str | None = None,
    compress_sparse: bool = False,
    partitions_per_process: int = 10,
    verbose: int = 0,
) -> Prepared:
    """Writes the columns to the store, or reuses them, with equal files for each process.

    Use it in a `with`. The result serves as Horovod's dataset index, and has `train` and `valid`.
    Vectors stay sparse where that is smaller and files are sized by their bytes, so the last
    three arguments have no effect.
    """
    if num_processes < 1 or partitions_per_process < 1:
        raise UsageError("num_processes and partitions_per_process must be at least 1")
    if not label_columns or isinstance(label_columns, str):
        raise UsageError("label_columns must be a list of at least one column")
    is_fraction = isinstance(validation, float) and 0 <= validation < 1
    if not is_fraction and not isinstance(validation, str | None):
        raise UsageError(f"validation must be a fraction below 1 or a column, not {validation!r}")

    named = [name for name in (validation, sample_weight_col) if isinstance(name, str)]
    if feature_columns is None:
        feature_columns = [name for name in df.columns if name not in (*label_columns, *named)]
    stored = dict.fromkeys([*label_columns, *feature_columns])
    require_columns(df, [*stored, *named])
    if isinstance(validation, str):
        marks = column(validation).cast("double")
        df = df.where(marks >= 0).withColumn(validation, marks > 0)

    # A formula has one label, which cannot be a vector, so here the labels are terms like the rest.
    return Store(store).prepare(
        df.select([column(name) for name in dict.fromkeys([*stored, *named])]),
        formula_of(None, stored),
        valid=validation or None,
        weight=sample_weight_col,
        consumers=num_processes,
    )


def get_dataset_properties(prepared: Prepared) -> tuple[int, int, dict[str, Any], int]:
    """The training rows, the validation rows, facts on each column, and the bytes in a row."""
    facts = prepared.metadata
    columns = {each["name"]: {**each, "shape": each["width"]} for each in facts["columns"]}
    return facts["train_rows"], facts["valid_rows"], columns, facts["average_row_size"]
