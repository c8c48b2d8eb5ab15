"""What is chosen when `trees` is unset, and the statistics of categories."""

import pickle

import numpy as np
import pandas as pd
import pytest

import hedgerow as hr


def noisy_rows(rows, strength, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    return frame.assign(
        y=strength * (np.sin(3 * frame.a) + frame.b * frame.c) + rng.normal(size=rows)
    )


def pairs_of_levels(rows, seed):
    """The label follows the pair of two categories, and neither alone."""
    world, rng = np.random.default_rng(0), np.random.default_rng(seed)
    pairs, effects = world.integers(150, size=(1500, 2)), world.normal(0, 2.5, 1500)
    which = rng.integers(1500, size=rows)
    user, item = pairs[which].astype(str).T
    return pd.DataFrame({"user": user, "item": item, "y": rng.logistic(size=rows) < effects[which]})


def test_the_length_of_the_fit_follows_the_signal_and_is_announced(capsys):
    weak, strong = (hr.train(noisy_rows(3000, strength), "y ~ .") for strength in (0, 5))
    assert weak.evaluate(noisy_rows(3000, 0, seed=1))["rmse"] < 1.03
    assert strong.trees > 10 * weak.trees
    assert f"chose {strong.trees:,} rounds at the rate 0." in capsys.readouterr().err


def test_the_command_says_what_it_chose_and_chooses_alike(cli, tmp_path):
    rows = noisy_rows(1500, 1)
    rows[::-1].to_parquet(tmp_path / "t.parquet")
    said = cli("train", "t.parquet", "--formula", "y ~ .", "--model", "m", "--threads", 3).stderr
    assert "chose" in said
    assert pickle.dumps(hr.load_model(tmp_path / "m")) == pickle.dumps(hr.train(rows, "y ~ ."))


def test_validation_rows_are_never_trained_on():
    train, valid = noisy_rows(1500, 1), noisy_rows(1500, 1, seed=1)
    model = hr.train(train, "y ~ .", valid=valid)
    assert model.evaluate(valid)["rmse"] == pytest.approx(min(model.history["rmse"]))


@pytest.mark.parametrize("rows", [2, 10, 49, 50, 120])
def test_tiny_tables_are_learned(rows):
    x = np.arange(rows)[:, None]
    y = x[:, 0] >= rows / 2
    assert np.mean((hr.train(x, label=y).predict(x) > 0.5) == y) > 0.95


def test_one_positive_row_is_not_an_error():
    x = np.arange(200)[:, None]
    assert hr.train(x, label=x[:, 0] == 7).classes == [False, True]


def test_common_cases_are_divided_and_copies_are_not():
    rng = np.random.default_rng(0)
    chance = rng.uniform(0.1, 0.9, 20)
    cell = rng.integers(20, size=20_000)
    model = hr.train(cell[:, None], label=rng.random(len(cell)) < chance[cell])
    assert model.predict(np.arange(20)[:, None]) == pytest.approx(chance, abs=0.06)

    copies = pd.concat([noisy_rows(1000, 0)] * 4)
    assert hr.train(copies, "y ~ .").evaluate(noisy_rows(3000, 0, seed=1))["rmse"] < 1.03


@pytest.mark.filterwarnings("ignore::hedgerow.DataWarning")
def test_statistics_do_not_leak_the_label():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(
        {"id": rng.integers(3000, size=12_000).astype(str), "y": rng.random(12_000) < 0.3}
    )
    model = hr.train(noise[:6000], "y ~ .", trees=100)
    assert model.feature_names == ["id", "count(id)", "mean(id)"]
    constant = hr.train(noise[:6000], "y ~ .", trees=0)
    assert (
        model.evaluate(noise[6000:])["log_loss"]
        < 1.04 * constant.evaluate(noise[6000:])["log_loss"]
    )


def test_combinations_are_found_and_survive_a_file(tmp_path):
    train, test = pairs_of_levels(10_000, 1), pairs_of_levels(5000, 2)
    model = hr.train(train, "y ~ .")
    assert "mean(user:item)" in model.feature_names
    plain = hr.train(train, "y ~ .", categorical_splits="set", trees=100)
    assert model.evaluate(test)["log_loss"] < plain.evaluate(test)["log_loss"]
    model.save(tmp_path / "m")
    assert np.array_equal(hr.load_model(tmp_path / "m").predict(test), model.predict(test))


def test_a_model_with_statistics_goes_on_as_one_longer_fit():
    rows = pairs_of_levels(4000, 1)
    more = hr.train(rows, "y ~ .", trees=5, start_from=hr.train(rows, "y ~ .", trees=5))
    assert np.array_equal(more.predict(rows), hr.train(rows, "y ~ .", trees=10).predict(rows))


def test_a_run_resumes_through_its_trials(tmp_path):
    rows, how = noisy_rows(1000, 1), {"store": tmp_path, "run": "r"}
    hr.train(rows, "y ~ .", **how, callbacks=[lambda told: told.number == 9])
    seen = []
    resumed = hr.train(rows, "y ~ .", **how, callbacks=[seen.append])
    assert seen[0].number == 10
    assert pickle.dumps(resumed) == pickle.dumps(hr.train(rows, "y ~ ."))


def test_a_small_table_keeps_its_levels_apart():
    rows = pd.DataFrame({"kind": list("abc") * 8, "y": [1, 5, 9] * 8})
    assert hr.train(rows, "y ~ .").predict(rows[:3]) == pytest.approx([1, 5, 9], abs=0.1)
