"""Gather a stream into batches without losing what was read before a failure."""

from collections.abc import Callable, Iterable, Iterator


def batches[T](items: Iterable[T], cost: Callable[[T], float]) -> Iterator[list[T]]:
    """Yield a batch each time its items' costs reach 1. If `items` raises, the rest comes first."""
    batch: list[T] = []
    total = 0.0
    try:
        for item in items:
            batch.append(item)
            total += cost(item)
            if total >= 1:
                yield batch
                batch, total = [], 0.0
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch
