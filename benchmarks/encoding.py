"""Times the way from a CSV or Parquet file to the one-hot matrix of 'label ~ .'."""

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import formulaic
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import scipy.sparse
from sklearn.preprocessing import OneHotEncoder

import hedgerow as hr
from timing import best_seconds


def _with_polars(path: str) -> pa.Table:
    scan = pl.scan_parquet(path) if path.endswith(".parquet") else pl.scan_csv(path)
    frame = scan.with_columns(pl.col(pl.String).cast(pl.Categorical)).collect()
    return frame.to_arrow(compat_level=pl.CompatLevel.oldest())


def _with_pyarrow(path: str) -> pa.Table:
    if path.endswith(".parquet"):
        schema = pyarrow.parquet.read_schema(path)
        text = [field.name for field in schema if pa.types.is_string(field.type)]
        return pyarrow.parquet.read_table(path, read_dictionary=text)
    options = pyarrow.csv.ConvertOptions(auto_dict_encode=True, auto_dict_max_cardinality=2**30)
    return pyarrow.csv.read_csv(path, convert_options=options)


def _scikit_learn(read: Callable[[str], pa.Table], path: str, label: str) -> Any:
    """It is given integer codes, which it encodes far faster than strings."""
    table = read(path).drop_columns(label).unify_dictionaries().combine_chunks()
    codes: list[Any] = []
    numbers: list[Any] = []
    for column in table.columns:
        array = column.chunk(0)
        is_category = pa.types.is_dictionary(array.type)
        (codes if is_category else numbers).append(
            np.asarray(array.indices if is_category else array)
        )
    categories = [np.arange(column.max() + 1) for column in codes]
    one_hot = OneHotEncoder(categories=categories, drop="first").fit_transform(np.array(codes).T)
    return scipy.sparse.hstack([one_hot, scipy.sparse.csr_matrix(np.array(numbers).T)], "csr")


def _formulaic(read: Callable[[str], pa.Table], path: str, label: str) -> Any:
    frame = read(path).drop_columns(label).to_pandas()
    return formulaic.model_matrix(" + ".join(frame.columns), frame, output="sparse")


def _spark_job(path: str, label: str) -> Callable[[], object]:
    """Starting Spark is not timed, and its vectors are made but not kept."""
    from pyspark.ml.feature import RFormula
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    builder = SparkSession.builder.master("local[*]").config("spark.driver.host", "127.0.0.1")
    builder = builder.config("spark.driver.memory", "8g").config("spark.ui.enabled", "false")
    spark = builder.config("spark.ui.showConsoleProgress", "false").getOrCreate()

    def job() -> None:
        if path.endswith(".parquet"):
            frame = spark.read.parquet(path)
        else:
            frame = spark.read.csv(path, header=True, inferSchema=True, samplingRatio=0.001).cache()
        encoded = RFormula(formula=f"{label} ~ .", labelCol="y_").fit(frame).transform(frame)
        encoded.select("features", "y_").write.format("noop").mode("overwrite").save()
        frame.unpersist()

    return job


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument("--label", default="label")
    parser.add_argument("--runs", type=int, default=2)
    arguments = parser.parse_args()
    path, label = arguments.path, arguments.label
    formula = hr.Formula(f"{label} ~ .")
    jobs: dict[str, Callable[[], object]] = {
        "hedgerow, fit_transform": lambda: formula.fit_transform(path),
        "hedgerow, fit and then transform": lambda: formula.fit(path).transform(path),
    }
    for reader, read in [("Polars", _with_polars), ("pyarrow", _with_pyarrow)]:
        jobs[f"{reader} and scikit-learn"] = partial(_scikit_learn, read, path, label)
        jobs[f"{reader} and formulaic"] = partial(_formulaic, read, path, label)
    jobs["Spark's RFormula"] = _spark_job(path, label)

    print("| Route | Seconds | x hedgerow |\n|---|---|---|")
    first = None
    for name, job in jobs.items():
        seconds = best_seconds(job, arguments.runs)
        first = first or seconds
        print(f"| {name} | {seconds:.2f} | {seconds / first:.1f} |")


if __name__ == "__main__":
    main()
