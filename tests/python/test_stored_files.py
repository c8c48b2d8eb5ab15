"""Files that earlier releases wrote must open for ever. Add samples; never rewrite one."""

import shutil
from pathlib import Path

import pytest

import hedgerow as hr

SAMPLES = Path(__file__).parents[1] / "stored"
ROWS = {"x": [0.5, None, 9.0], "n": [1, 2, 3], "s": ["a", "b", None]}


def test_model_version_1():
    model = hr.load_model(SAMPLES / "model-1.bin")
    assert (model.classes, model.feature_names) == (["no", "yes"], ["x", "n", "s"])
    assert model.predict(ROWS) == pytest.approx(
        [0.5953159977869439, 0.71398196369345, 0.6524460167428215], rel=1e-12
    )


def test_model_version_2():
    model = hr.load_model(SAMPLES / "model-2.bin")
    assert (model.classes, model.feature_names[3]) == (["a", "b", "c"], "mean[b](shop)")
    assert model.predict({"shop": ["s3", "s17"], "x": [1, 6]})[:, 0] == pytest.approx(
        [0.5321225692439234, 0.3157124704898123], rel=1e-12
    )


def test_encoder_version_1():
    encoder = hr.load_encoder(SAMPLES / "encoder-1.bin")
    assert encoder.feature_names == ["s_a:n", "s_b:n", "s___unknown:n"]
    assert encoder.transform(ROWS)[0].toarray().tolist() == [[1, 0, 0], [0, 2, 0], [0, 0, 3]]


def test_store_version_1(tmp_path):
    store = hr.Store(shutil.copytree(SAMPLES / "store-1", tmp_path / "store"))
    (entry,) = store.list()
    assert (entry["formula"], entry["train_rows"], store.verify()) == ("n ~ x + s", 3, [])
    folder = tmp_path / "store/entries" / entry["key"] / entry["build"]
    assert hr.read(folder / "train").to_arrow().to_pydict() == ROWS


def test_loader_state_version_1():
    rows = {"n": range(1000)}
    state = {"version": 1, "rows": 1000, "shuffle": True, "seed": 5, "window": 600}
    loader = hr.Loader(rows, 4, window=600, seed=5)
    loader.load_state_dict(
        {**state, "data": "58c180c312f9ce5cc9cbf2974b935431", "epoch": 2, "position": 4}
    )
    assert next(iter(loader))["n"].tolist() == [377, 806, 848, 722]
    assert next(iter(hr.Loader(rows, 4)))["n"].tolist() == [932, 619, 907, 604]
