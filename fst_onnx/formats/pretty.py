"""Results for a person to read."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle

from .._util.terminal import one_line, paint
from ..results import Result
from .base import WriteOptions, Writer

_COLOURS = ("green", "yellow", "magenta", "blue", "cyan", "red")


def writer(options: WriteOptions) -> Writer[Result]:
    style = partial(paint, colour=options.colour)

    def item(result: Result) -> Iterator[str]:
        for bounds, frames in result.by_sentence():
            yield style(result.text[slice(*bounds)], "bold") + "\n"
            if bounds.skipped:
                yield style(f"  skipped: {bounds.skipped}", "dim") + "\n"
            for frame in frames:
                name = style(frame.name, "cyan", "bold")
                about = style(f"{frame.lexical_unit or '-'} {frame.score:.2f}", "dim")
                trigger = " … ".join(style(span.text, "underline") for span in frame.spans)
                yield f"  {name}  {trigger}  {about}\n"
                width = max((len(element.name) for element in frame.elements), default=0)
                for element, colour in zip(frame.elements, cycle(_COLOURS)):
                    role = style(element.name.ljust(width), colour)
                    yield f"    {role}  {one_line(element.text)}\n"
        is_told = result.frames or any(bounds.skipped for bounds in result.sentences)
        yield "\n" if is_told else style("  no frames", "dim") + "\n\n"

    return Writer(item)
