"""The `hedgerow` command, which hands over to the native program."""

import os
import signal
import sys
from pathlib import Path

from hedgerow import _arrow


def main() -> None:
    # Python ignores a closed pipe, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    search = [str(_arrow.FOLDER), os.environ.get("LD_LIBRARY_PATH")]
    os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, search))
    os.execv(Path(__file__).with_name("hedgerow"), ["hedgerow", *sys.argv[1:]])


if __name__ == "__main__":
    main()
