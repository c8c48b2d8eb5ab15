"""Training."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from hedgerow import _core
from hedgerow._options import as_texts, documented
from hedgerow.dataset import Dataset, read
from hedgerow.errors import UsageError
from hedgerow.model import LABEL, WEIGHT, Model
from hedgerow.store import Prepared

# The names under which arrays join a table.
OFFSET = "(offset)"
GROUP = "(group)"
_ARRAY_NAMES = {"weight": WEIGHT, "offset": OFFSET, "group": GROUP}


class Round(NamedTuple):
    """What a callback is told."""

    number: int  # from 1
    metrics: dict[str, float]  # on the validation rows, if there are any


def _group_of_each_row(group: Any, dataset: Dataset) -> Any:
    """Fewer values than rows are the sizes of consecutive groups."""
    import numpy as np

    rows = len(dataset)
    if len(group) == rows and (rows == 0 or np.any(np.asarray(group) != 1)):
        return group
    sizes = np.asarray(group)
    if (
        sizes.dtype.kind not in "iuf"
        or np.any(sizes % 1 != 0)
        or np.any(sizes < 0)
        or sizes.sum() != rows
    ):
        raise UsageError(
            f"group must have a value for each of the {rows} rows, or sizes that add up to that"
        )
    return np.repeat(np.arange(len(sizes)), sizes.astype("int64"))


def with_arrays(dataset: Dataset, names: Mapping[str, str], arrays: Mapping[str, Any]) -> Dataset:
    """Joins each of `arrays` (label, weight, offset or group) to the table under its name."""
    for role, values in arrays.items():
        if role not in names:
            raise UsageError(
                f"{role} cannot be given here; the arrays in use are {', '.join(names) or 'none'}"
            )
        dataset = dataset._with_column(
            names[role], _group_of_each_row(values, dataset) if role == "group" else values
        )
    return dataset


def _validation_rows(valid: Any, names: Mapping[str, str]) -> _core.Dataset:
    if not isinstance(valid, tuple):
        return read(valid)._native
    if "label" not in names or len(valid) != 2:
        raise UsageError("valid can be a tuple only as (data, labels), together with label=")
    arrays = valid[1] if isinstance(valid[1], dict) else {"label": valid[1]}
    return with_arrays(read(valid[0]), names, arrays)._native


def _as_items(parameters: dict[str, Any]) -> None:
    """Rewrites dicts and nested lists as the command line has them."""
    for name in ("monotone", "class_weight"):
        if isinstance(parameters.get(name), Mapping):
            parameters[name] = [f"{key}={value}" for key, value in parameters[name].items()]
    if not isinstance(parameters.get("interactions"), str | None):
        parameters["interactions"] = [
            columns if isinstance(columns, str) else " + ".join(map(_core.backticked, columns))
            for columns in parameters["interactions"]
        ]


def _both_derivatives(objective: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    import numpy as np

    def derive(labels: Any, scores: Any) -> Any:
        result = objective(labels, scores)
        if not isinstance(result, tuple | list) or len(result) != 2 or np.ndim(result[0]) != 1:
            raise UsageError("the objective must return the gradients and the hessians")
        return np.array(np.broadcast_arrays(*result), np.float64)

    return derive


def _job(
    data: Any,
    formula: str | None,
    *,
    label: Any = None,
    valid: Any = None,
    callbacks: Iterable[Callable[[Round], object]] = (),
    verbose: bool = True,
    collective: _core.Collective | None = None,
    **parameters: Any,
) -> tuple[_core.Dataset, str, dict[str, list[str]], _core.Setup]:
    if isinstance(data, Prepared):
        formula = formula or data.metadata["formula"]
        if parameters.get("weight") is None:
            parameters["weight"] = data.metadata["weight"] or None
        data, valid = data.train, data.valid if valid is None else valid
    if not isinstance(formula, str | None):
        raise UsageError("the formula must be text; pass an array of labels as label=")
    if label is None and formula is None:
        raise UsageError("give a formula, such as 'y ~ .', or label=")
    if label is not None and not (formula or "~").lstrip().startswith("~"):
        raise UsageError("with label=, the formula must start with '~'")

    roles = {"label": label, **{role: parameters.get(role) for role in _ARRAY_NAMES}}
    given = {role: value for role, value in roles.items() if value is not None}
    arrays = {role: value for role, value in given.items() if not isinstance(value, str)}
    names = {**given, **{role: _ARRAY_NAMES.get(role, LABEL) for role in arrays}}
    dataset = with_arrays(read(data), names, arrays)
    if label is not None:
        formula = f"{_core.backticked(names['label'])} {formula or '~ .'}"
    parameters.update({role: names.get(role) for role in _ARRAY_NAMES})
    _as_items(parameters)

    is_parameter = isinstance(valid, str | numbers.Real | None)
    parameters["valid"] = valid if is_parameter else None
    watchers = list(callbacks)
    setup = _core.Setup(
        None if is_parameter else _validation_rows(valid, names),
        verbose,
        collective,
        parameters.pop("start_from")._native
        if isinstance(parameters.get("start_from"), Model)
        else None,
        _both_derivatives(parameters.pop("objective"))
        if callable(parameters.get("objective"))
        else None,
        (lambda *told: any([watch(Round(*told)) for watch in watchers])) if watchers else None,  # noqa: C419
    )
    return dataset._native, str(formula), as_texts(parameters), setup


def train(data: Any, formula: str | None = None, **parameters: Any) -> Model:
    """Trains boosted trees on anything that `read` takes, or on what `Store.prepare` gives.

    Give a formula such as "delayed ~ .", or `label`: a column's name or an array. With `label`, a
    formula such as "~ a + b" may still choose the features. `weight`, `offset` and `group` are
    names or arrays too, and `group` may be the sizes of consecutive groups.

    `valid` is a fraction, a column's name, other data, or a pair of data and its labels (or a dict
    of its label, weight, offset and group). `monotone` and `class_weight` may be dicts,
    `interactions` lists of names, and `start_from` a model. `objective` may be a function from
    labels and raw scores to gradients and hessians. Each of `callbacks` is given every `Round`, and
    stops the fit by returning true. `verbose=False` hides the progress. The parameters are:
    """
    return Model(_core.train(*_job(data, formula, **parameters)))


train.__doc__ = documented(train.__doc__, "training")


def cross_validate(
    data: Any, formula: str | None = None, folds: int = 5, **parameters: Any
) -> dict[str, list[float]]:
    """Each fold's `rows`, `trees` and metrics, from a model of the other folds' rows.

    It takes what `train` takes. A row's fold comes from a hash of its values, or of its group.
    """
    results = _core.cross_validate(*_job(data, formula, **parameters), folds)
    return {name: [fold[name] for fold in results] for name in results[0]}
