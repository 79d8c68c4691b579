"""Take an even sample."""

from collections.abc import Sequence


def spread[T](items: Sequence[T], count: int | None) -> list[T]:
    """`count` items at even steps over the whole sequence, or all if there are no more."""
    count = len(items) if count is None else min(count, len(items))
    return [items[(2 * i + 1) * len(items) // (2 * count)] for i in range(count)]
