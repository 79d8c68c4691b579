"""Batch a pipe's items without making any wait for input that has not come yet."""

import threading
from collections.abc import Iterable, Iterator
from queue import Empty, Queue

_PAUSE_SECONDS = 0.05
_READ_AHEAD = 32


def bursts[T](items: Iterable[T]) -> Iterator[Iterator[T]]:
    """Runs of items that arrived without a pause. Finish each run before taking the next."""
    queue: Queue[tuple[T] | Exception | None] = Queue(_READ_AHEAD)
    ended = False

    def read() -> None:
        try:
            for item in items:
                queue.put((item,))
            queue.put(None)
        except Exception as error:
            queue.put(error)

    def burst() -> Iterator[T]:
        nonlocal ended
        entry = queue.get()
        while isinstance(entry, tuple):
            yield entry[0]
            try:
                entry = queue.get(timeout=_PAUSE_SECONDS)
            except Empty:
                return
        ended = True
        if entry:
            raise entry

    threading.Thread(target=read, daemon=True).start()
    while not ended:
        yield burst()
