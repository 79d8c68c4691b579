"""Write a long job's results so that nothing written is lost, and the job can go on later.

Beside the output lies a small record of how many items and bytes are safely on disk, and of the
settings and input that made them. Resuming checks it, and cuts off whatever came after.
"""

import hashlib
import json
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

import click

from ..batching import batches
from ..errors import InputError
from .text import STDIN
from .writers import Writer

I = TypeVar("I")  # noqa: E741
R = TypeVar("R")

_FORMAT = 1
_SAVE_SECONDS = 1.0
_BLOCK = 1 << 16


@dataclass
class _Record:
    settings: dict[str, Any]
    items: int = 0
    input: str = hashlib.sha256().hexdigest()
    size: int = 0
    output: str = hashlib.sha256().hexdigest()
    finished: bool = False
    format: int = _FORMAT


@dataclass(frozen=True)
class Job(Generic[I, R]):
    """`process` gives one result for each item, in order. `key` is an item's content, as JSON.

    It may go on with output whose "model" setting is one of `earlier_models`.
    """

    items: Iterable[I]
    key: Callable[[I], object]
    process: Callable[[Iterable[I]], Iterable[R]]
    writer: Writer[R]
    progress: Callable[[Iterable[R], int], Iterable[R]] = lambda results, done: results
    earlier_models: Collection[str] = ()


def to_stdout(job: Job[I, R]) -> None:
    for pieces, _ in _texts(job.progress(job.process(job.items), 0), job.writer, job.writer.head):
        for block in _blocks(pieces):
            click.echo(block, nl=False)


def check_target(path: Path, inputs: Sequence[Path], *, resume: bool, overwrite: bool) -> None:
    """Refuse an output that would destroy something. Call this before any slow work."""
    if resume and overwrite:
        raise InputError("--resume and --overwrite contradict each other; give one")
    for target in filter(Path.exists, (path, record_path(path))):
        for source in inputs:
            stat = _stdin_stat() if source == STDIN else source.stat()
            if stat and os.path.samestat(stat, target.stat()):
                raise InputError(f"{target} is also an input, so it cannot be written")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a plain file; redirect standard output instead")
    if path.suffix.lower() == ".gz":
        raise InputError(f"{path}: output is not compressed; pipe it through gzip instead")
    if path.exists() and not (resume or overwrite):
        raise InputError(f"{path} exists; add --resume to go on with it, or --overwrite")
    if not path.absolute().parent.is_dir():
        raise InputError(f"{path.parent} is not a folder")


def to_file(job: Job[I, R], path: Path, settings: Mapping[str, object], *, resume: bool) -> None:
    """Write to a path that `check_target` has passed. `settings` must be the same to resume."""
    items, read, written = iter(job.items), hashlib.sha256(), hashlib.sha256()
    record = _Record(json.loads(json.dumps(settings)))

    def note(item: I) -> str:
        read.update(json.dumps(job.key(item), default=str).encode())
        return read.hexdigest()

    if resume and path.exists() and path.stat().st_size:
        current = record.settings
        record = _read_record(path, current, job.earlier_models, written)
        deque(map(note, islice(items, record.items)), maxlen=0)
        if read.hexdigest() != record.input:
            raise InputError(f"cannot resume {path}: it was made from another input")
        if record.settings.get("model") in job.earlier_models:
            record.settings = current
            click.echo(
                f"The first {record.items} items of {path} were parsed by an earlier release's "
                "weights for this model. To parse them again, use --overwrite.",
                err=True,
            )

    digests: deque[str] = deque()

    def noted() -> Iterator[I]:
        for item in items:
            digests.append(note(item))
            yield item

    results = job.progress(job.process(noted()), record.items)
    bom = "\ufeff" * (path.suffix.lower() == ".csv")  # Without one, Excel does not read UTF-8.
    texts = _texts(results, job.writer, "" if record.size else bom + job.writer.head)
    # An old file stays as it is until there is something to put in its place.
    texts = chain(list(islice(texts, 1)), texts)
    record.finished = False
    with path.open("ab", buffering=0) as file:
        file.truncate(record.size)
        _save(record, path, file)
        saved = time.monotonic()
        try:
            for pieces, count in texts:
                size = record.size
                for block in _blocks(pieces):
                    _write_all(file, block)
                    written.update(block)
                    size += len(block)
                digest = digests.popleft() if count else record.input
                # One assignment, so that Ctrl-C cannot leave a record that is half right.
                record = _Record(
                    record.settings, record.items + count, digest, size, written.hexdigest()
                )
                if time.monotonic() - saved > _SAVE_SECONDS:
                    _save(record, path, file)
                    saved = time.monotonic()
            record.finished = True
        except OSError as error:
            if error.filename not in (None, str(_partial_path(path))):
                raise
            advice = "what was written is safe, and --resume will go on from it"
            raise OSError(error.errno, f"{error.strerror}; {advice}", str(path)) from error
        finally:
            file.truncate(record.size)
            with suppress(OSError):  # On a full disk, the last record that was saved still holds.
                _save(record, path, file)


def _texts(
    results: Iterable[R], writer: Writer[R], head: str
) -> Iterator[tuple[Iterable[str], int]]:
    """Each part of the output, and how many items it holds."""
    for result in results:
        yield chain([head], writer.item(result)), 1
        head = ""
    if head:
        yield [head], 0


def _blocks(pieces: Iterable[str]) -> Iterator[bytes]:
    for batch in batches(pieces, lambda piece: len(piece) / _BLOCK):
        # A lone surrogate comes out as \udXXX, which is also how JSON writes it.
        yield "".join(batch).encode(errors="backslashreplace")


def _write_all(file: IO[bytes], data: bytes) -> None:
    while data:
        data = data[file.write(data) :]


def _stdin_stat() -> os.stat_result | None:
    try:
        return os.fstat(sys.stdin.fileno())
    except OSError:
        return None


def record_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.resume")


def _partial_path(path: Path) -> Path:
    return record_path(path).with_suffix(".partial")


def _save(record: _Record, path: Path, file: IO[bytes]) -> None:
    os.fsync(file.fileno())
    partial = _partial_path(path)
    try:
        with partial.open("w", encoding="utf-8") as out:
            json.dump(asdict(record), out)
            out.flush()
            os.fsync(out.fileno())
        partial.replace(record_path(path))
    finally:
        partial.unlink(missing_ok=True)


def _read_record(
    path: Path, settings: dict[str, Any], earlier_models: Collection[str], written: Any
) -> _Record:
    """The record of an output that is fit to go on with. Its bytes are added to `written`."""
    refusal = f"cannot resume {path}"
    try:
        fields = json.loads(record_path(path).read_bytes())
        if fields["format"] > _FORMAT:
            raise InputError(f"{refusal}: it was made by a newer release of fst-onnx")
        record = _Record(**fields)
    except InputError:
        raise
    except (FileNotFoundError, ValueError, TypeError, KeyError):
        raise InputError(f"{refusal}: {record_path(path)} is missing or damaged") from None
    for name, value in record.settings.items():
        if settings.get(name) != value and not (name == "model" and value in earlier_models):
            raise InputError(f"{refusal}: it was made with another {name}")
    with path.open("rb") as file:
        while block := file.read(min(1 << 20, record.size - file.tell())):
            written.update(block)
        if written.hexdigest() != record.output or (record.finished and file.read(1)):
            raise InputError(f"{refusal}: it has been changed since it was written")
    return record
