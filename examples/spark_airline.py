"""The airline benchmark on Spark: MLlib's program, with one import changed.

    spark-submit examples/spark_airline.py train-1m.csv test.csv

The files are those of github.com/szilard/benchm-ml.
"""

import sys
import time

from pyspark.ml import Pipeline
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.feature import RFormula
from pyspark.sql import SparkSession

from hedgerow.spark import GBTClassifier, checkpoint

FORMULA = "dep_delayed_15min ~ ."

with SparkSession.builder.appName("airline").getOrCreate() as spark:
    train, test = (spark.read.csv(path, header=True, inferSchema=True) for path in sys.argv[1:3])
    train = checkpoint(train)

    start = time.perf_counter()
    encoder = RFormula(formula=FORMULA, handleInvalid="keep")
    booster = GBTClassifier(maxIter=100, maxDepth=10, stepSize=0.1, maxBins=100)
    pipeline = Pipeline(stages=[encoder, booster]).fit(train)
    seconds = time.perf_counter() - start
    auc = BinaryClassificationEvaluator(numBins=0).evaluate(pipeline.transform(test))
    print(f"one-hot vectors: AUC {auc:.4f} in {seconds:.1f} s")

    # The raw columns need no encoder, and the model can score files without Spark.
    start = time.perf_counter()
    model = booster.setFormula(FORMULA).fit(train)
    seconds = time.perf_counter() - start
    print(f"raw columns: AUC {model.native.evaluate(test)['auc']:.4f} in {seconds:.1f} s")
    model.native.save("airline.model")
