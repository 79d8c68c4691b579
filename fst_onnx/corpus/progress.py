"""A progress bar on standard error."""

from collections.abc import Iterable, Iterator

from .._util.lines import Meter


def with_progress[T](
    results: Iterable[T], done: int, meter: Meter, size: int | None
) -> Iterator[T]:
    """Count on from `done` results. With the input's `size` in bytes, show the time left too."""
    from tqdm import tqdm

    if size is None:
        yield from tqdm(results, initial=done, unit=" items")
        return
    shape = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
    with tqdm(total=size, initial=meter.done, bar_format=shape, smoothing=0, miniters=0) as bar:
        for count, result in enumerate(results, done + 1):
            yield result
            bar.set_postfix_str(f"{count} items", refresh=False)
            bar.update(meter.done - bar.n)
