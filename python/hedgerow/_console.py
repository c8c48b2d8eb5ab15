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


def say(text: str) -> None:
    """A line of its own, in place of any progress bar."""
    write(f"\r\x1b[K{text}\n" if columns() else f"{text}\n")


def warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=3)
