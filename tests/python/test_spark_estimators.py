"""The estimators as parts of pyspark.ml."""

import numpy as np
import pytest
from pyspark.ml import Pipeline, PipelineModel, classification, regression
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.feature import IndexToString, StringIndexer, VectorAssembler
from pyspark.ml.linalg import Vectors
from pyspark.ml.tuning import CrossValidator, CrossValidatorModel, ParamGridBuilder
from pyspark.sql import functions as f

import hedgerow as hr
from hedgerow import _core
from hedgerow.spark import GBTClassifier, GBTRegressor


@pytest.fixture(scope="module")
def rows(table):
    return table[:3000]


@pytest.fixture(scope="module")
def frame(cluster, rows):
    return cluster.createDataFrame(rows).withColumn(
        "label", (f.col("late") == "yes").cast("double")
    )


@pytest.fixture(scope="module")
def vectors(frame):
    return VectorAssembler(inputCols=["x", "flag"], outputCol="features").transform(frame).cache()


def matrix(collected, name):
    return np.array([row[name].toArray() for row in collected])


def test_every_parameter_of_mllib_and_of_train_is_there(cluster):
    native = {name for name, _, _ in _core.options["training"]}
    pairs = {GBTClassifier: classification.GBTClassifier, GBTRegressor: regression.GBTRegressor}
    for ours, theirs in pairs.items():
        assert native | {p.name for p in theirs().params} <= {p.name for p in ours().params}
        assert not [n for n in dir(theirs) if n.startswith(("get", "set")) and not hasattr(ours, n)]
    assert GBTRegressor().setMaxDepth(3).getMaxDepth() == 3


def test_the_output_columns_are_mllibs(vectors):
    model = GBTClassifier(maxIter=5, maxDepth=3, stepSize=0.5).fit(vectors)
    scored = model.transform(vectors)
    theirs = classification.GBTClassifier(maxIter=1, maxDepth=1).fit(vectors).transform(vectors)
    assert scored.dtypes == theirs.dtypes

    collected = scored.collect()
    chances, raw = matrix(collected, "probability"), matrix(collected, "rawPrediction")
    assert np.array_equal(chances[:, 1], model.native.predict(vectors.select("features")))
    assert np.allclose(chances, 1 / (1 + np.exp(-2 * raw)))
    assert [row.prediction for row in collected] == list(chances[:, 1] > 0.5)
    first = collected[0]
    assert model.predict(first.features) == first.prediction
    assert model.predictProbability(first.features) == first.probability
    assert model.predictRaw(first.features) == first.rawPrediction
    assert list(model.featureImportances) == [
        model.native.importance().get(n, 0) for n in ("x", "flag")
    ]
    assert (model.numFeatures, model.numClasses, model.getNumTrees) == (2, 2, 5)

    wary = model.transform(vectors, {model.thresholds: [0.2, 0.8], model.rawPredictionCol: ""})
    assert "rawPrediction" not in wary.columns
    assert [row.prediction for row in wary.collect()] == list(chances[:, 1] > 0.8)
    with pytest.raises(hr.UsageError, match="already has the column 'rawPrediction'"):
        model.transform(scored)


def test_a_vector_is_matched_by_position_and_must_have_its_length(cluster, vectors):
    model = GBTRegressor(labelCol="amount", maxIter=3).fit(vectors).setFeaturesCol("other")
    both = [Vectors.dense(2, 0), Vectors.sparse(2, {0: 2})]
    scored = model.transform(cluster.createDataFrame([(v,) for v in both], ["other"]).coalesce(1))
    expected = model.native.predict({"x": [2.0], "flag": [0.0]})[0]
    assert [row.prediction for row in scored.collect()] == [expected, expected]
    with pytest.raises(hr.DataError, match="length 2 and 3"):
        model.predict(Vectors.dense(1, 2, 3))


def test_raw_columns_with_awkward_names_and_a_text_label(frame, rows):
    names = {"x": "a.b", "city": "c` + 1 d", "amount": "w"}
    renamed = frame.withColumnsRenamed(names).withColumn("nested", f.struct("flag"))
    renamed = renamed.withColumn("w", f.abs("w")).drop("label")
    formula = "late ~ . - nested"
    model = GBTClassifier(formula=formula, weightCol="w", maxIter=3, positive_class="no").fit(
        renamed
    )
    assert model.native.columns == ["a.b", "count", "c` + 1 d", "gap", "flag", "when"]

    scored = model.transform(renamed.drop("late", "w"))
    collected = IndexToString(inputCol="prediction", outputCol="word").transform(scored).collect()
    expected = model.native.predict(rows.rename_columns(names))
    assert np.array_equal(matrix(collected, "probability")[:, 0], expected)
    assert [row.word for row in collected] == list(np.where(expected > 0.5, "no", "yes"))


def test_a_continued_model_keeps_its_positive_class(frame, rows):
    first = hr.train(rows, "late ~ x", trees=2, positive_class="no")
    model = GBTClassifier(formula="late ~ x", maxIter=2, start_from=first).fit(frame)
    chances = matrix(model.transform(frame).collect(), "probability")
    assert np.array_equal(chances[:, 0], model.native.predict(rows))


def test_a_pipeline_is_tuned_saved_and_loaded(frame, tmp_path):
    booster = GBTClassifier(maxIter=5, stepSize=0.5)
    stages = [
        StringIndexer(inputCol="city", outputCol="code", handleInvalid="keep"),
        VectorAssembler(inputCols=["x", "code"], outputCol="features"),
        booster,
    ]
    grid = ParamGridBuilder().addGrid(booster.stepSize, [1e-9, 0.5]).build()
    grid[0][booster.minInfoGain] = 1e9
    tuned = CrossValidator(
        estimator=Pipeline(stages=stages),
        estimatorParamMaps=grid,
        evaluator=BinaryClassificationEvaluator(),
        numFolds=2,
        parallelism=2,
    ).fit(frame)
    assert tuned.avgMetrics[0] == 0.5 < 0.8 < tuned.avgMetrics[1]

    tuned.save(str(tmp_path / "tuned"))
    loaded = CrossValidatorModel.load(str(tmp_path / "tuned"))
    assert isinstance(loaded.bestModel, PipelineModel)
    assert loaded.getEstimator().getStages()[-1].getMaxIter() == 5
    before, after = (m.transform(frame).select("probability").collect() for m in (tuned, loaded))
    assert before == after

    encoded = PipelineModel(tuned.bestModel.stages[:2]).transform(frame).select("features", "label")
    options = {"trees": 5, "learning_rate": 0.5, "categorical": ["code"], "verbose": False}
    expected = hr.train(encoded, "label ~ features", **options)
    assert loaded.bestModel.stages[-1].native._native.to_bytes() == expected._native.to_bytes()


def test_validation_rows_stop_a_fit_early(vectors):
    marked = vectors.withColumn("held", f.col("gap").isNull() | (f.col("gap") > 0.8))
    model = GBTClassifier(maxIter=500, stepSize=1, validationIndicatorCol="held").fit(marked)
    assert len(model.native.history["log_loss"]) == model.getNumTrees + 10 < 500
