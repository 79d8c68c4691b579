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
        for (start, end), frames in result.by_sentence():
            yield style(result.text[start:end], "bold") + "\n"
            for frame in frames:
                name = style(frame.name, "cyan", "bold")
                about = style(f"{frame.lexical_unit or '-'} {frame.score:.2f}", "dim")
                yield f"  {name}  {style(frame.trigger.text, 'underline')}  {about}\n"
                width = max((len(element.name) for element in frame.elements), default=0)
                for element, colour in zip(frame.elements, cycle(_COLOURS)):
                    role = style(element.name.ljust(width), colour)
                    yield f"    {role}  {one_line(element.text)}\n"
        yield "\n" if result.frames else style("  no frames", "dim") + "\n\n"

    return Writer(item)
