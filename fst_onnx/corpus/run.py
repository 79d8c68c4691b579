"""Stream items through some work and into an output, so that nothing written is lost."""

import errno
import hashlib
import json
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from .._util.batching import batches
from .._util.lines import Meter, extension, is_pipe
from .._util.locks import exclusive
from .._util.terminal import inert
from ..formats.base import Writer
from .bursts import bursts
from .destination import Destination
from .progress import with_progress
from .resume import Record, refusal

_SAVE_SECONDS = 1.0
_BLOCK = 1 << 16
_DISK_FULL = errno.ENOSPC, errno.EDQUOT


@dataclass(frozen=True)
class Run[T, R]:
    """`process` gives one result for each item, in order."""

    items: Iterable[T]
    key: Callable[[T], object]
    """An item's content as JSON values, by which a resumed run knows its input again."""
    process: Callable[[Iterable[T]], Iterable[R]]
    writer: Writer[R]
    settings: Mapping[str, object]
    """What must be the same for a run to be resumed. The names appear in the refusal."""
    inputs: Sequence[Path]
    meter: Meter
    choices: Mapping[str, Any] = field(default_factory=dict)
    """What a later run needs to go on in the same way, even if the defaults have changed."""

    def write(self, destination: Destination) -> None:
        """Do the work, for a destination that has been `checked`."""
        if destination.path:
            with exclusive(destination.path):
                self._to_file(destination.path, destination)
            return
        results = self._results(self.items, 0, destination)
        # The pretty format has taken users' control codes out, and put its own in.
        is_raw = destination.is_terminal and destination.format != "pretty"
        for pieces, _ in _texts(results, self.writer, self.writer.head):
            sys.stdout.buffer.writelines(_blocks(map(inert, pieces) if is_raw else pieces))
            sys.stdout.buffer.flush()

    def _results(self, items: Iterable[T], done: int, destination: Destination) -> Iterable[R]:
        piped = any(map(is_pipe, self.inputs))
        results = chain.from_iterable(map(self.process, bursts(items) if piped else [items]))
        # Results that scroll by on the terminal are progress enough.
        if destination.quiet or destination.is_terminal or not self.inputs:
            return results
        size = None if piped else sum(path.stat().st_size for path in self.inputs)
        return with_progress(results, done, self.meter, size) if sys.stderr.isatty() else results

    def _to_file(self, path: Path, destination: Destination) -> None:
        items, read, written = iter(self.items), hashlib.sha256(), hashlib.sha256()
        settings = json.loads(json.dumps({**self.settings, "format": destination.format}))
        record = Record(settings, choices=dict(self.choices))

        def note(item: T) -> str:
            read.update(json.dumps(self.key(item), default=str).encode())
            return read.hexdigest()

        if earlier := Record.of(path, destination.resume):
            earlier.check(path, settings, written, new_weights=destination.new_weights)
            deque(map(note, islice(items, earlier.items)), maxlen=0)
            if read.hexdigest() != earlier.input:
                raise refusal(path, "it was made from another input")
            record = replace(earlier, settings=settings, choices=record.choices, finished=False)

        digests: deque[str] = deque()

        def noted() -> Iterator[T]:
            for item in items:
                digests.append(note(item))
                yield item

        # Without a BOM, Excel does not read a .csv file as UTF-8.
        bom = "\ufeff" * (destination.format == "csv" and extension(path) == "csv")
        results = self._results(noted(), record.items, destination)
        texts = _texts(results, self.writer, "" if record.size else bom + self.writer.head)
        # An old file stays as it is until there is something to put in its place.
        texts = chain(list(islice(texts, 1)), texts)
        with path.open("ab", buffering=0) as file:

            def save() -> float:
                os.fsync(file.fileno())
                record.save(path)
                return time.monotonic()

            file.truncate(record.size)
            saved = save()
            try:
                for pieces, count in texts:
                    size = record.size
                    for block in _blocks(pieces):
                        _write_all(file, block)
                        written.update(block)
                        size += len(block)
                    digest = digests.popleft() if count else record.input
                    # One assignment, so that Ctrl-C cannot leave a record that is half right.
                    record = Record(
                        settings,
                        record.items + count,
                        digest,
                        size,
                        written.hexdigest(),
                        choices=record.choices,
                    )
                    if time.monotonic() - saved > _SAVE_SECONDS:
                        saved = save()
                record = replace(record, finished=True)
            except OSError as error:
                if error.filename and error.errno not in _DISK_FULL:
                    raise
                advice = "what was written is safe, and --resume will go on from it"
                raise OSError(error.errno, f"{error.strerror}; {advice}", str(path)) from error
            finally:
                file.truncate(record.size)
                with suppress(OSError):  # On a full disk, the last record saved still holds.
                    save()


def _texts[R](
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
