"""Make a file or folder appear whole, or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_PREFIX = ".partial-"


@contextmanager
def staged(target: Path, *, merge: bool = False) -> Iterator[Path]:
    """Give a path to write a file or folder at, and rename it to `target` if all goes well.

    A file replaces the target, and a folder replaces only an empty one. With `merge`, the path is
    an empty folder, whose files each replace their namesake in the target folder.
    """
    beside = target if merge else target.absolute().parent
    beside.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=_PREFIX, dir=beside) as scratch:
        path = Path(scratch) if merge else Path(scratch, target.absolute().name)
        yield path
        if merge:
            for file in sorted(path.iterdir()):
                file.replace(target / file.name)
            return
        if path.is_dir() and target.is_dir():
            target.rmdir()  # Windows cannot rename over even an empty folder.
        path.replace(target.absolute())


def discard_partial(folder: Path) -> None:
    """Delete what a killed process was staging in a folder. The caller must hold its lock."""
    for leftover in folder.glob(f"{_PREFIX}*"):
        shutil.rmtree(leftover)
