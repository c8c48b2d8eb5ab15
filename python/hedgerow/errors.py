"""Every error is an `Error`, and also the built-in exception that its cause suggests."""


class Error(Exception):
    """The base of all hedgerow's errors."""


class UsageError(Error, ValueError):
    """A parameter or a formula is wrong."""


class DataError(Error, ValueError):
    """The data or a stored file cannot be used as it is."""


class NotFoundError(Error, FileNotFoundError):
    """A file does not exist."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class OutOfMemoryError(Error, MemoryError):
    """The job needs more memory than the process may use."""


class DataWarning(UserWarning):
    """The job went on, but something in the data deserves a look."""
