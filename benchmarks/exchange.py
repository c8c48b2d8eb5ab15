"""Measures how far exported and imported models are from their origins, on held-out rows."""

import argparse
import tempfile
import warnings
from pathlib import Path
from typing import Any

import lightgbm as lgb
import numpy as np
import onnxruntime
import xgboost as xgb

import hedgerow as hr


def _run_onnx(model: hr.Model, frame: Any, path: Path) -> Any:
    model.export(path, format="onnx")
    session = onnxruntime.InferenceSession(path)
    feeds = {
        own.name: frame[own.name].fillna("").to_numpy(object)
        if own.type == "tensor(string)"
        else frame[own.name].to_numpy("float64")
        for own in session.get_inputs()
    }
    return session.run(None, feeds)[0]


def _differences(folder: Path, rows: int, path: Path) -> list[float]:
    train, test = (hr.read(folder / f"{side}.parquet").to_pandas() for side in ("train", "test"))
    train, test = train[:rows], test[:rows].drop(columns="target")
    labels = train.pop("target")
    dtypes = train.select_dtypes("str").astype("category").dtypes.to_dict()
    for name, dtype in dtypes.items():  # XGBoost refuses unseen levels
        test[name] = test[name].where(test[name].isin(dtype.categories))
    coded_train, coded_test = train.astype(dtypes), test.astype(dtypes)

    default = hr.train(train, label=labels, verbose=False)
    model = hr.train(train, label=labels, trees=100, categorical_splits="set", verbose=False)
    ours = model.predict(test)
    pairs = [(default.predict(test), _run_onnx(default, test, path))]
    model.export(path, format="lightgbm")
    pairs.append((ours, lgb.Booster(model_file=path).predict(coded_test)))
    model.export(path, format="xgboost")
    pairs.append((ours, xgb.Booster(model_file=path).inplace_predict(coded_test)))

    kinds: tuple[Any, Any] = lgb.LGBMRegressor, xgb.XGBRegressor
    if model.classes:
        kinds, labels = (lgb.LGBMClassifier, xgb.XGBClassifier), labels.factorize()[0]
    for peer in kinds[0](verbose=-1), kinds[1](enable_categorical=True):
        peer.fit(coded_train, labels)
        theirs = peer.predict_proba(coded_test) if model.classes else peer.predict(coded_test)
        is_binary = model.objective == "logistic"
        pairs.append((theirs[:, 1] if is_binary else theirs, hr.import_model(peer).predict(test)))
    scale = 1 if model.classes else np.abs(ours).max()
    return [np.abs(copy - origin).max() / scale for origin, copy in pairs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+", help="with train.parquet and test.parquet")
    parser.add_argument("--rows", type=int, default=10_000, help="to train on, and to test on")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", hr.DataWarning)
    print("| Set | To ONNX | To LightGBM | To XGBoost | From LightGBM | From XGBoost |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for folder in arguments.sets:
            differences = _differences(folder, arguments.rows, Path(scratch) / "model.json")
            print(f"| {folder.name} |", " | ".join(f"{value:.0e}" for value in differences), "|")


if __name__ == "__main__":
    main()
