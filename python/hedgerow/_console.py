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
    """Blames the line that called into the package, however deep the call has gone."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DataWarning, stacklevel=level)
