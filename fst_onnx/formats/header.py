"""Find the row that names a table's columns, and never take a row of data for it."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, tee

from .._util.lines import Lines
from ..errors import InputError
from .base import ReadOptions
from .cells import Row, quoted_rows
from .records import TEXT_NAMES, folded, no_column

_SEARCH = 10  # Rows.
_NUMBER = re.compile(r"\s*[-+]?\d[\d.,:/ -]*")
_SENTENCE = re.compile(r"\S+\s+\S+\s.*[.!]\s*", re.DOTALL)
_NO_HEADER = "if the file has no header, give --no-header"


def find_header(
    lines: Lines, delimiters: str, source: str, options: ReadOptions, *, may_wait: bool
) -> tuple[str, Row]:
    """The delimiter and the header. `lines` must come from `tee`, and none is used up.

    Unless `may_wait`, the rows below a header are looked at only if there is cause to doubt it.
    """
    probes = {delimiter: _filled_rows(lines, delimiter, options) for delimiter in delimiters}
    if options.header is False:
        return _widest({d: list(islice(rows, _SEARCH)) for d, rows in probes.items()})
    wanted = {folded(options.text_column)} if options.text_column else set(TEXT_NAMES)
    above: dict[str, list[Row]] = {delimiter: [] for delimiter in delimiters}
    for _ in range(_SEARCH):
        for delimiter, rows in probes.items():
            if not (row := next(rows, None)):
                continue
            named = [at for at, cell in enumerate(row.cells) if folded(name_of(cell)) in wanted]
            if named and _are_titles(above[delimiter], row):
                is_doubtful = bool(above[delimiter]) or any(map(_is_value, row.cells))
                below = islice(rows, _SEARCH * (may_wait or is_doubtful))
                if not options.header and _is_data(row, named[0], below, is_doubtful):
                    raise InputError(
                        f"{source}, line {row.first} looks like data, not column names; "
                        f"{_NO_HEADER}, or else --header"
                    )
                return delimiter, row
            above[delimiter].append(row)
    if not any(above.values()):
        raise InputError(f"{source} is empty")
    names = list(map(name_of, _widest(above)[1].cells))
    error = no_column(source, options.text_column or "text", names, "--text-column")
    raise InputError(f"{error}; {_NO_HEADER}")


def name_of(cell: str) -> str:
    """A header's cell on one line. One that was typed after a space still has its quotes."""
    return " ".join((cell.strip(' "') if cell.startswith(' "') else cell).split())


def _filled_rows(lines: Lines, delimiter: str, options: ReadOptions) -> Iterator[Row]:
    ahead = tee(lines, 1)[0]
    if options.quotes is False or (delimiter == "\t" and options.header is False):
        rows: Iterator[Row] = (Row(n, n, line.rstrip("\r\n").split(delimiter)) for n, line in ahead)
    else:
        rows = quoted_rows(ahead, delimiter, strict=False)
    return (row for row in rows if "".join(row.cells).strip())


def _widest(sample: dict[str, list[Row]]) -> tuple[str, Row]:
    """The delimiter that cuts most rows alike, and the first of those rows."""
    choices = []
    for delimiter, rows in sample.items():
        widths = [len(row.cells) for row in rows]
        usual = max(widths, key=widths.count, default=0)
        first = rows[widths.index(usual)] if rows else Row(0, 0, [""])
        # Prose has commas too, but not as many in every row, and with a space after them.
        is_prose = all(cell.startswith(" ") for cell in first.cells[1:])
        is_prose &= not (_NUMBER.fullmatch(first.cells[0]) or folded(first.cells[0]) == "id")
        is_table = usual > 1 and 2 * widths.count(usual) > len(rows) and not is_prose
        choices.append((is_table, delimiter, first))
    is_table, delimiter, first = max(choices, key=lambda choice: choice[0])
    return delimiter, first if is_table else first._replace(cells=[delimiter.join(first.cells)])


def _are_titles(rows: Sequence[Row], header: Row) -> bool:
    """Whether the rows above a header are notes, and not the start of the table."""

    def is_title(cells: list[str]) -> bool:
        # A table's own header may lack only its first name, as that of an index.
        is_narrow = len(cells) < len(header.cells) or _filled(cells[1:]) < _filled(header.cells[1:])
        return is_narrow or cells[0].startswith(("#", "sep=")) or cells[0].endswith(":")

    # One line as wide as the table may be a title too, if a blank line follows it.
    wide = [row for row in rows if not is_title(row.cells)]
    return not wide or (len(wide) == 1 and rows[-1].last + 1 < header.first)


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or cell.strip().count(" ") > 1


def _is_data(row: Row, text: int, below: Iterator[Row], is_doubtful: bool) -> bool:
    """Whether a row is like those below it, with a label or a sentence where `text` was sought."""
    if _SENTENCE.fullmatch(row.cells[text]):
        return True
    rows = [one.cells for one in below if len(one.cells) == len(row.cells)]
    is_prose = [any(" " in cells[at].strip() for cells in rows) for at in range(len(row.cells))]
    if is_prose[text]:
        # A name may be a question, and another column's name a year, but seldom the first's.
        return " " in row.cells[text].strip() and bool(_NUMBER.fullmatch(row.cells[0]))
    if not rows:
        return any(cell.strip().count(" ") > 1 for cell in row.cells)
    return any(is_prose) and (is_doubtful or any(cells[text] == row.cells[text] for cells in rows))
