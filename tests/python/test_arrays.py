"""Labels, weights, offsets and groups that come as arrays, in training and in scoring."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import hedgerow as hr

RNG = np.random.default_rng(0)
ROWS = 600
X = RNG.normal(size=(ROWS, 3))
FRAME = pd.DataFrame(X, columns=list("abc"))
OFFSET = RNG.normal(size=ROWS)
Y = X[:, 0] + OFFSET + RNG.normal(size=ROWS) / 4
RELEVANCE = np.digitize(X[:, 0] + RNG.normal(size=ROWS), [0, 1])
QUERY = np.arange(ROWS) // 20


@pytest.mark.parametrize("rows", [X, FRAME, scipy.sparse.csr_matrix(X)], ids=type)
def test_an_offset_array_scores_as_a_column_does(rows):
    table = FRAME.assign(base=OFFSET, y=Y, w=QUERY + 1)
    by_column = hr.train(table, "y ~ a + b + c", offset="base", trees=5)
    model = hr.train(rows, label=Y, offset=OFFSET, trees=5)
    assert np.array_equal(model.predict(rows, offset=OFFSET), by_column.predict(table))
    assert np.array_equal(model.contributions(rows, offset=OFFSET), by_column.contributions(table))
    assert model.evaluate(rows, label=Y, offset=OFFSET, weight=QUERY + 1) == by_column.evaluate(
        table, weight="w"
    )
    assert np.array_equal(
        model.partial_dependence(rows, model.columns[0], offset=OFFSET)[1],
        by_column.partial_dependence(table, "a")[1],
    )


def test_an_array_stands_for_a_named_offset_and_serves_a_single_row():
    table = FRAME.assign(base=OFFSET)[["a", "base", "b", "c"]]
    model = hr.train(table, label=Y, offset="base", trees=5)
    expected = model.predict(table)
    assert np.array_equal(model.predict(X, offset=OFFSET), expected)
    assert model.predict(dict(zip("abc", X[0], strict=True)), offset=OFFSET[:1]) == expected[0]
    with pytest.raises(hr.UsageError, match="data that has no column 'base'"):
        model.predict(table, offset=OFFSET)


def test_a_matrix_with_an_offset_validates_and_goes_on():
    arrays = {"label": Y, "offset": OFFSET}
    longer = hr.train(X, **arrays, valid=(X, arrays), trees=6)
    assert longer.history["rmse"][-1] == pytest.approx(longer.evaluate(X, **arrays)["rmse"])
    continued = hr.train(X, **arrays, start_from=hr.train(X, **arrays, trees=3), trees=3)
    assert np.array_equal(continued.predict(X, offset=OFFSET), longer.predict(X, offset=OFFSET))


def test_an_offset_is_never_forgotten_or_ignored():
    model = hr.train(X, label=Y, offset=OFFSET, trees=1)
    for use in (
        model.predict,
        model.contributions,
        lambda x: hr.train(x, label=Y, offset=OFFSET, valid=(x, Y)),
    ):
        with pytest.raises(hr.UsageError, match="offset was an array in training"):
            use(X)
    with pytest.raises(hr.DataError):
        model.predict(np.column_stack([X, X[:, 0]]), offset=OFFSET)
    with pytest.raises(hr.UsageError, match="offset cannot be given"):
        hr.train(X, label=Y, trees=1).predict(X, offset=OFFSET)


def test_groups_are_values_or_sizes(tmp_path):
    table = FRAME.assign(query=QUERY, y=RELEVANCE)
    expected = hr.train(table, "y ~ .", group="query", trees=5).evaluate(table)
    model = hr.train(X, label=RELEVANCE, group=QUERY, trees=5)
    for group in (QUERY, [20] * 30):
        assert model.evaluate(X, label=RELEVANCE, group=group) == expected
    zeros, ones = (model.evaluate(X, label=RELEVANCE, group=np.full(ROWS, key)) for key in (0, 1))
    assert zeros == ones
    model.report(tmp_path / "report.html", X, label=RELEVANCE, group=QUERY)
    assert "ndcg" in (tmp_path / "report.html").read_text().lower()
    with pytest.raises(hr.UsageError, match="group was an array in training"):
        model.evaluate(X, label=RELEVANCE)


def test_weights_that_are_all_zero_have_no_metrics():
    with pytest.raises(hr.DataError, match="is zero in every row"):
        hr.train(X, label=Y, trees=1).evaluate(X, label=Y, weight=np.zeros(ROWS))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"weight": 2.0}, "weight needs a value for each row"),
        ({"valid": [(X, Y)]}, "not a list"),
        ({"callbacks": print}, "a list of functions"),
        ({"objective": lambda y, scores: (scores - y, [1, 1])}, "one for each gradient"),
    ],
)
def test_a_misshapen_argument_is_a_usage_error(mistake, message):
    with pytest.raises(hr.UsageError, match=message):
        hr.train(X, label=Y, trees=1, **mistake)


def test_the_chosen_parameters_give_the_same_trees_again():
    tuned = hr.train(X, label=Y, verbose=0, callbacks=None)
    assert tuned.parameters["trees"] == tuned.trees
    assert np.array_equal(hr.train(X, label=Y, **tuned.parameters).predict(X), tuned.predict(X))


def test_a_warning_points_at_the_callers_line():
    table = pd.DataFrame({"kind": np.where(Y > 0, "p", "q")})
    estimator = hr.Regressor(trees=2).fit(table, Y)
    for predict in (estimator.predict, estimator.model_.predict, estimator.model_.contributions):
        with pytest.warns(hr.DataWarning, match="unseen") as caught:
            predict(pd.DataFrame({"kind": ["r", "s"]}))
        assert [warning.filename for warning in caught] == [__file__]
