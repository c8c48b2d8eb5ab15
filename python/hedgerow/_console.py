"""Where the native library's progress and messages go."""

import shutil
import sys
import warnings

from hedgerow.errors import DataWarning


def columns() -> int:
    """The terminal's width, or zero if standard error is not one."""
    return shutil.get_terminal_size().columns if sys.stderr and sys.stderr.isatty() else 0


def write(text: str) -> None:
    if sys.stderr:
        print(text, end="", file=sys.stderr, flush=True)


def warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=3)
