import json
import os
import pickle
import random
import re

import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse

import hedgerow as hr

TYPES = {"string": pa.string(), "double": pa.float64(), "int": pa.int32(), "boolean": pa.bool_()}


def dense(x):
    return x.toarray() if scipy.sparse.issparse(x) else x


def from_spark(formula, options):
    return hr.Formula(
        formula,
        order=re.sub(
            "([AD])", r"_\1", options.get("stringIndexerOrderType", "frequencyDesc")
        ).lower(),
        invalid=options.get("handleInvalid"),
        index_label=options.get("forceIndexLabel"),
    )


def test_sparks_recorded_cases(shared):
    recorded = json.loads((shared / "spark/rformula.json").read_text())
    tables = {
        name: pa.table(
            {c: pa.array(v, TYPES[recorded["column_types"][c]]) for c, v in columns.items()}
        )
        for name, columns in recorded["tables"].items()
    }
    compared = 0
    for case in recorded["cases"]:
        # What Spark lacks, we accept; a misspelt label, which it lets by, we do not.
        invalid_data = case.get("error", "").startswith(
            ("value was not", "null in a", "string term")
        )
        if invalid_data or "absent" in case["formula"]:
            with pytest.raises(hr.DataError):
                from_spark(case["formula"], case["options"]).fit(tables[case["fit"]]).transform(
                    tables[case["transform"]]
                )
        elif "error" not in case:
            encoder = from_spark(case["formula"], case["options"]).fit(tables[case["fit"]])
            x, y = pickle.loads(pickle.dumps(encoder)).transform(tables[case["transform"]])
            assert encoder.feature_names == case["feature_names"], case["formula"]
            np.testing.assert_array_equal(
                dense(x), np.array(case["features"], float), case["formula"]
            )
            np.testing.assert_array_equal(y, case["label"] and np.array(case["label"], float))
            assert encoder.label_levels == case.get("label_levels", encoder.label_levels)
            compared += 1
    print(compared, "cases")
    assert compared > 45


def random_terms(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice("ststxnxn.")
    sign = rng.choice(["+", "+", "+", "-", ":", ":", "*", "*", "^"])
    if sign == "^":
        return f"({random_terms(rng, depth - 1)})^{rng.randint(1, 3)}"
    text = f"{random_terms(rng, depth - 1)} {sign} {random_terms(rng, depth - 1)}"
    return f"({text})" if rng.random() < 0.4 else text


def test_random_formulas_against_spark(spark):
    from pyspark.ml.feature import RFormula

    rng = random.Random(1)
    rows = [
        (
            rng.choice("abbcC"),
            rng.choice("uv"),
            rng.randint(-4, 4) / 2,
            rng.randint(0, 3),
            rng.choice("pqr"),
        )
        for _ in range(16)
    ]
    frame = (
        spark.createDataFrame(rows, "s string, t string, x double, n int, y string")
        .coalesce(1)
        .cache()
    )
    table = frame.toArrow()
    for _ in range(int(os.environ.get("HEDGEROW_FORMULAS", 60))):
        formula = f"y ~ {random_terms(rng, 3)}{rng.choice(['', '', ' - 1', ' + 0', ' + 1'])}"
        options = {
            "stringIndexerOrderType": rng.choice(["frequency", "alphabet"])
            + rng.choice(["Asc", "Desc"]),
            "handleInvalid": rng.choice(["error", "skip", "keep"]),
        }
        result = RFormula(formula=formula, **options).fit(frame).transform(frame)
        groups = result.schema["features"].metadata["ml_attr"].get("attrs", {}).values()
        names = [
            a["name"]
            for a in sorted((a for group in groups for a in group), key=lambda a: a["idx"])
        ]
        expected = result.select("features", "label").collect()
        encoder, x, y = from_spark(formula, options).fit_transform(table)
        assert encoder.feature_names == names, (formula, options)
        np.testing.assert_array_equal(
            dense(x), [row.features.toArray() for row in expected], formula
        )
        np.testing.assert_array_equal(y, [row.label for row in expected])


def test_what_spark_lacks():
    data = {
        "y": [1.0, 2, 4],
        "a b": [1.0, np.e, 1],
        "k": [7, 7, 2],
        "on": [True, False, True],
        "t": [1, 2, 3],
    }
    encoder, x, y = hr.Formula(
        "log(y) ~ -1 + factor(k) + log(`a b`) + on:k + offset(t)"
    ).fit_transform(data)
    assert encoder.feature_names == ["factor(k)_7", "factor(k)_2", "log(a b)", "on:k"]
    np.testing.assert_allclose(dense(x), [[1, 0, 0, 7], [1, 0, 1, 0], [0, 1, 0, 2]])
    np.testing.assert_allclose(y, np.log(data["y"]))


def test_the_smaller_form_is_returned_and_files_round_trip(table, tmp_path):
    hr.Formula("late ~ city + x", invalid="keep").fit(table).save(tmp_path / "encoder")
    x, y = hr.load_encoder(tmp_path / "encoder").transform(table.drop_columns("late"))
    assert scipy.sparse.issparse(x)
    assert x.has_canonical_format
    assert y is None
    assert isinstance(hr.Formula("~ x + amount").fit_transform(table)[1], np.ndarray)
    with pytest.raises(hr.DataError, match="not a hedgerow model"):
        hr.load_model(tmp_path / "encoder")


def test_many_batches_with_skipped_rows():
    rng = np.random.default_rng(0)
    level, x = rng.integers(0, 9, 200_000), rng.normal(size=200_000)
    x[x > 2] = np.nan
    formula = hr.Formula("~ factor(level):x", order="alphabet_asc", invalid="skip")
    expected = (np.eye(9)[level] * x[:, None])[~np.isnan(x)]
    np.testing.assert_array_equal(
        dense(formula.fit_transform({"level": level, "x": x})[1]), expected
    )


def test_an_error_names_the_row_and_the_way_out():
    encoder = hr.Formula("~ s").fit({"s": ["a", "b"]})
    with pytest.raises(
        hr.DataError, match=r"row 2: 's' is 'c', which was not seen .* skip or keep"
    ):
        encoder.transform({"s": ["a", "c"]})


def test_trees_take_interactions_without_expanding_them():
    rng = np.random.default_rng(1)
    data = {
        "a": rng.choice(list("pq"), 2000),
        "b": rng.choice(list("uv"), 2000),
        "x": rng.random(2000),
    }
    data["y"] = (data["a"] == "p") ^ (data["b"] == "u")
    model = hr.train(data, "y ~ a:b + a:x", max_depth=1, trees=20)
    assert model.feature_names == ["a:b", "a", "x"]
    assert model.evaluate(data)["auc"] == 1
