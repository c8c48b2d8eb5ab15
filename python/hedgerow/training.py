"""Training."""

import numbers
from typing import Any

from hedgerow import _core
from hedgerow._options import as_texts, documented
from hedgerow.dataset import read
from hedgerow.errors import UsageError
from hedgerow.model import LABEL, WEIGHT, Model
from hedgerow.store import Prepared


def train(
    data: Any,
    formula: str | None = None,
    *,
    label: Any = None,
    weight: Any = None,
    valid: Any = None,
    verbose: bool = True,
    collective: _core.Collective | None = None,
    **parameters: object,
) -> Model:
    """Trains boosted trees on anything that `read` takes, or on what `Store.prepare` gives.

    Give a formula such as "delayed ~ .", or `label`: a column's name or an array. With `label`, a
    formula such as "~ a + b" may still choose the features. `weight` is a name or an array too.
    `valid` is a fraction, a column's name, data with the label's column, or a pair (data, labels).
    `verbose` shows progress on standard error. The parameters are:
    """
    if isinstance(data, Prepared):
        formula = formula or data.metadata["formula"]
        weight = data.metadata["weight"] or None if weight is None else weight
        data, valid = data.train, data.valid if valid is None else valid
    if not isinstance(formula, str | None):
        raise UsageError("the formula must be text; pass an array of labels as label=")
    if label is None and formula is None:
        raise UsageError("give a formula, such as 'y ~ .', or label=")
    if label is not None and not (formula or "~").lstrip().startswith("~"):
        raise UsageError("with label=, the formula must start with '~'")

    dataset = read(data)
    if label is not None:
        if not isinstance(label, str):
            dataset, label = dataset._with_column(LABEL, label), LABEL
        formula = f"{_core.backticked(label)} {formula or '~ .'}"
    if weight is not None and not isinstance(weight, str):
        dataset, weight = dataset._with_column(WEIGHT, weight), WEIGHT

    valid_rows = None
    if isinstance(valid, tuple):
        if label is None or len(valid) != 2:
            raise UsageError("valid can be a tuple only as (data, labels), together with label=")
        valid_rows, valid = read(valid[0])._with_column(label, valid[1])._native, None
    elif not isinstance(valid, str | numbers.Real | None):
        valid_rows, valid = read(valid)._native, None

    keywords = as_texts({**parameters, "weight": weight, "valid": valid})
    return Model(
        _core.train(dataset._native, str(formula), valid_rows, keywords, verbose, collective)
    )


train.__doc__ = documented(train.__doc__, "training")
