import json

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import hedgerow as hr


def test_airline_auc_and_agreement_with_scikit_learn(shared, cli, tmp_path):
    train, test = shared / "airline/train-0.1m.csv", shared / "airline/test.csv"
    settings = "--trees 100 --learning-rate 0.1 --max-depth 10 --categorical-splits one_hot"
    cli("train", train, "--formula", "dep_delayed_15min ~ .", "--model", "m", *settings.split())
    result = json.loads(cli("evaluate", "m", test, "--json").stdout)
    cli("predict", "m", test, "--output", "p.csv", "--keep", "dep_delayed_15min")
    scored = pd.read_csv(tmp_path / "p.csv")
    late, probability = scored["dep_delayed_15min"] == "Y", scored["probability_Y"]

    assert result["auc"] >= 0.731
    assert result == {
        "rows": 100_000,
        "auc": pytest.approx(metrics.roc_auc_score(late, probability), abs=1e-12),
        "log_loss": pytest.approx(metrics.log_loss(late, probability), abs=1e-12),
        "accuracy": metrics.accuracy_score(late, probability > 0.5),
        "average_precision": pytest.approx(
            metrics.average_precision_score(late, probability), abs=1e-12
        ),
    }


def test_weighted_metrics_with_tied_scores_agree_with_scikit_learn(table):
    weight = np.random.default_rng(1).integers(0, 5, len(table)) / 3
    model = hr.train(table, "late ~ x", trees=2, max_depth=2)
    late, scores = table["late"].to_numpy() == "yes", model.predict(table)
    result = model.evaluate(table, weight=weight)
    assert result["auc"] == pytest.approx(metrics.roc_auc_score(late, scores, sample_weight=weight))
    assert result["log_loss"] == pytest.approx(metrics.log_loss(late, scores, sample_weight=weight))

    model = hr.train(table, "amount ~ x", trees=5)
    expected = metrics.root_mean_squared_error(table["amount"], model.predict(table))
    assert model.evaluate(table)["rmse"] == pytest.approx(expected)


@pytest.mark.parametrize("spread", [0, 1], ids=["a huge constant", "huge and varied"])
@pytest.mark.parametrize("l2", [0, 1])
def test_huge_labels_do_not_spoil_the_other_rows(spread, l2):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(60_000, 6))
    x[:, 5] = rng.random(len(x)) < 0.02
    y = x[:, 0] + np.sin(2 * x[:, 1]) + x[:, 2] * x[:, 3] + rng.normal(size=len(x)) / 10
    y = np.where(x[:, 5], 1e6 * (5 + spread * y), y)
    train, others = np.arange(len(x)) < 40_000, (np.arange(len(x)) >= 40_000) & (x[:, 5] == 0)

    ours = hr.train(x[train], label=y[train], trees=400, l2=l2)
    theirs = lightgbm.train({"verbose": -1}, lightgbm.Dataset(x[train], y[train]), 400)
    errors = [
        metrics.root_mean_squared_error(y[others], m.predict(x[others])) for m in (ours, theirs)
    ]
    print("RMSE on the other rows: hedgerow {:.4g}, LightGBM {:.4g}".format(*errors))
    assert errors[0] <= 1.05 * errors[1]  # from seed to seed, either leads by up to 4%


@pytest.mark.filterwarnings("ignore::hedgerow.DataWarning")
@pytest.mark.parametrize(
    ("name", "setting", "most"),
    [
        *(
            (name, "matched", 1.01)
            for name in (
                "adult",
                "airline",
                "amazon_access",
                "bank-full",
                "bike_hour",
                "california_housing",
                "covertype",
                "diamonds",
                "higgs",
                "mammography",
            )
        ),
        ("amazon_access", "default", 1.02),
        ("bank-full", "default", 1.01),
    ],
)
def test_loss_is_near_the_peers(shared, name, setting, most):
    matched = setting == "matched"
    model = hr.train(
        shared / "accuracy" / name / "train.parquet", "target ~ .", trees=100 if matched else None
    )
    metric = "log_loss" if model.classes else "rmse"
    peers = pd.read_csv(shared / "accuracy/peers.csv").set_index(
        ["set", "setting", "metric", "library"]
    )
    losses = peers["value"].sort_index()[name, setting, metric.replace("_", "")]
    result = model.evaluate(shared / "accuracy" / name / "test.parquet")
    assert result[metric] <= most * (losses["lightgbm"] if matched else losses.min())
