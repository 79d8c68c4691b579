"""Keep two runs from writing to one file."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..errors import InputError


@contextmanager
def exclusive(target: Path) -> Iterator[None]:
    """Hold a file, or refuse if another run does. A killed run lets go at once."""
    from filelock import FileLock, Timeout

    marker = target.with_name(f".{target.name}.lock")
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(marker, timeout=0))
        except Timeout:
            raise InputError(f"another run is writing {target}; stop it, or wait for it") from None
        try:
            yield
        finally:
            with suppress(OSError):  # Windows cannot delete an open file.
                marker.unlink()
