"""The commands that report on several folds or several outputs."""

import json

import numpy as np
import pyarrow.parquet as pq
import pytest

import hedgerow as hr

pytestmark = pytest.mark.filterwarnings("ignore:levels unseen")


@pytest.fixture
def rows(table, tmp_path):
    rows = table.slice(0, 2000)
    rows = rows.append_column("grade", [np.digitize(rows["amount"], [0, 1.5]).astype(str)])
    pq.write_table(rows, tmp_path / "d.parquet")
    return rows


def test_cross_validation_gives_each_fold_and_their_mean(rows, cli):
    command = ["cross-validate", "d.parquet", "--formula", "late ~ x + gap", "--trees", 5]
    facts = json.loads(cli(*command, "--folds", 3, "--json").stdout)
    expected = hr.cross_validate(rows, "late ~ x + gap", folds=3, trees=5, verbose=False)
    assert {name: [fold[name] for fold in facts["folds"]] for name in expected} == expected
    spread = {"mean": np.mean(expected["auc"]), "sd": np.std(expected["auc"], ddof=1)}
    assert facts["auc"] == pytest.approx(spread)
    assert "folds" in cli(*command, "--folds", 1, status=2).stderr


def test_many_classes_are_reported_by_round(rows, cli):
    options = ["--formula", "grade ~ x + gap", "--model", "m", "--trees", 4, "--valid", 0.2]
    summary = cli("train", "d.parquet", *options).stderr
    assert "12 trees in 4 rounds" in summary
    assert "valid log_loss" in summary
    facts = json.loads(cli("inspect", "m", "--json").stdout)
    assert (facts["rounds"], len(facts["intercept"])) == (4, 3)
    assert "positive_class" not in facts
    assert cli("predict", "m", "d.parquet", "--raw").stdout.startswith("score_0,score_1,score_2")
