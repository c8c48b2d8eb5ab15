"""Loads the Arrow libraries of the pyarrow wheel, wherever that is installed.

Importing pyarrow would do so too, but takes longer than all the rest of start-up.
"""

import ctypes
import importlib.util
from pathlib import Path

_spec = importlib.util.find_spec("pyarrow")
if _spec is None or _spec.origin is None:
    raise ImportError("hedgerow needs the pyarrow package")
FOLDER = Path(_spec.origin).parent

for _library in FOLDER.glob("libparquet.so.*"):
    ctypes.CDLL(str(_library))
