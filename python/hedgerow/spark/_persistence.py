"""Fitted models in Spark's folders: its usual metadata, and the model's bytes as Parquet."""

import json
import posixpath
from typing import Any

import pyarrow as pa
from pyspark.ml.util import DefaultParamsReader, DefaultParamsWriter, MLReader, MLWriter
from pyspark.sql.types import StructType

from hedgerow import _core
from hedgerow.model import Model
from hedgerow.spark._layout import Layout


class ModelWriter(MLWriter):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self._model = model

    def saveImpl(self, path: str) -> None:  # noqa: N802
        layout = self._model._layout
        columns = {"schema": layout.schema.json(), "inputs": layout.sent}
        DefaultParamsWriter.saveMetadata(self._model, path, self.sparkSession, columns)
        stored = pa.table({"model": [self._model.native._native.to_bytes()]})
        frame = self.sparkSession.createDataFrame(stored)
        frame.coalesce(1).write.parquet(posixpath.join(path, "data"))


class ModelReader(MLReader[Any]):
    def __init__(self, kind: type) -> None:
        super().__init__()
        self._kind = kind

    def load(self, path: str) -> Any:
        name = f"{self._kind.__module__}.{self._kind.__name__}"
        metadata = DefaultParamsReader.loadMetadata(path, self.sparkSession, name)
        model = self._kind()._resetUid(metadata["uid"])
        DefaultParamsReader.getAndSetParams(model, metadata)
        (row,) = self.sparkSession.read.parquet(posixpath.join(path, "data")).collect()
        model.native = Model(_core.model_from_bytes(bytes(row["model"])))
        model._layout = Layout(
            StructType.fromJson(json.loads(metadata["schema"])), metadata["inputs"]
        )
        return model
