"""Training, scoring and data preparation on Spark, under the names of the tools they replace."""

from hedgerow.spark._checkpoint import checkpoint
from hedgerow.spark._converter import (
    SparkDatasetConverter,
    make_spark_converter,
    register_delete_dir_handler,
)
from hedgerow.spark._estimators import GBTClassifier, GBTRegressor
from hedgerow.spark._models import GBTClassificationModel, GBTRegressionModel
from hedgerow.spark._prepare import get_dataset_properties, prepare_data
from hedgerow.spark._reader import TransformSpec

__all__ = [
    "GBTClassificationModel",
    "GBTClassifier",
    "GBTRegressionModel",
    "GBTRegressor",
    "SparkDatasetConverter",
    "TransformSpec",
    "checkpoint",
    "get_dataset_properties",
    "make_spark_converter",
    "prepare_data",
    "register_delete_dir_handler",
]
