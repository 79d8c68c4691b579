"""Tell from a first line what a file holds, where its name does not say or may mislead."""

import re
from itertools import chain, islice

from .._util.lines import Lines
from ..errors import InputError
from .base import ReadOptions
from .records import TEXT_NAMES, folded

_JSON = re.compile(r'\s*\{\s*"[^"]*"\s*:')
_CONLLU = re.compile(
    r"# ?(?:newdoc\b|global\.columns|(?:sent_id|text) ?=)|1(?:-\d)?(?:\t[^\t]+){9}$"
)
_NAME = re.compile(r'"?(?:[^\W\d][\w.#-]*(?: [\w()#-]+){,2})?"?')


def recognise(lines: Lines, source: str, options: ReadOptions) -> tuple[str, Lines]:
    """The name of the format, and the lines again.

    Raises:
        InputError: The lines are not prose, and cannot be read without being told more.
    """
    seen = []
    for pair in lines:
        seen.append(pair)
        if pair[1].strip():
            break
    first = seen[-1][1].rstrip("\r\n")[:10_000] if seen else ""
    if _JSON.match(first):
        raise InputError(f"{source} looks like JSONL; give --input-format jsonl (or text)")
    if options.unit or _CONLLU.match(first):
        return "text" if options.unit else "conllu", chain(seen, lines)
    wanted = {folded(options.text_column)} if options.text_column else set(TEXT_NAMES)
    if re.fullmatch("sep=.", first):
        return "csv", chain(seen, lines)
    for delimiter in "\t,;|":
        cells = first.split(delimiter)
        names = {folded(cell.strip(' "')) for cell in cells}
        # Prose has a space after a comma.
        is_tight = not any(cell.startswith(" ") for cell in cells)
        if len(cells) > 1 and names & wanted and (is_tight or "id" in names or options.text_column):
            return "tsv" if delimiter == "\t" else "csv", chain(seen, lines)
        if all(map(_NAME.fullmatch, cells)) and len(names - {"", "id"}) > (
            0 if "id" in names else 2
        ):
            raise InputError(
                f"{source} looks like a table; name a column with --text-column, "
                "or give --input-format text"
            )
    # A column's name alone is a header only if something is under it.
    below = list(islice(lines, folded(first.strip('"')) in wanted))
    return "csv" if below else "text", chain(seen, below, lines)
