"""Failures that a user can fix. Each message is one line and names the cause."""


class FstError(Exception):
    """The base of every expected failure."""


class ModelError(FstError, OSError):
    """A model is missing, damaged, or in a format that this release cannot read."""


class InputError(FstError, ValueError):
    """A text, file or option cannot be used as given."""


class SetupError(FstError, RuntimeError):
    """An optional package or a corpus is not installed."""
