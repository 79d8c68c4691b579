"""Optional packages."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import SetupError


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import into a SetupError that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SetupError(
            f"{purpose} needs the {extra} extra ({error.name} is missing); "
            f'in a clone of fst-onnx, run: pip install ".[{extra}]"'
        ) from error
