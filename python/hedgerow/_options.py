"""Keyword arguments, which the native library declares, parses and checks."""

import os
from collections.abc import Iterable, Mapping

from hedgerow import _core


def as_texts(keywords: Mapping[str, object]) -> dict[str, list[str]]:
    """Each value as the command line would have it. None leaves the default."""

    def texts(value: object) -> list[str]:
        if value is None:
            return []
        if isinstance(value, os.PathLike):
            return [os.fspath(value)]
        if isinstance(value, Iterable) and not isinstance(value, str):
            return [str(item) for item in value]
        return [str(value)]

    return {name: texts(value) for name, value in keywords.items()}


def documented(docstring: str | None, topic: str) -> str:
    """`docstring`, followed by the list of options."""
    lines = [
        f"    {name}{f' = {default}' if default else ''}\n        {meaning}"
        for name, default, meaning in _core.options[topic]
    ]
    return "\n".join([docstring or "", *lines])
