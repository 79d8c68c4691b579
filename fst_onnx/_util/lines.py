"""Lines of a file, a gzipped file or standard input."""

import codecs
import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, cast

from ..errors import InputError

STDIN = Path("-")
# Bytes that would not decode, or the NULs that stand between the letters of UTF-16.
_UNDECODED = re.compile("[\udc80-\udcff]|\0[^\0]\0[^\0]\0|\0\0\0[^\0]\0\0\0")
# A character beyond ASCII that did decode, and not by chance among bytes that did not.
_DECODED = re.compile("(?<![^\0-\x7f])[^\0-\x7f\udc80-\udcff]++(?![^\0-\x7f])")
_MIXED = "other lines are, so the file mixes encodings: retype or convert this line"
_BOMS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF32_BE: "utf-32", codecs.BOM_UTF8: "utf-8-sig"}
_BOMS |= {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_LONGEST_LINE = 20_000_000  # Room for the longest item, with its escapes and other fields.
_TOO_LONG = f"a line may have at most {_LONGEST_LINE:,} characters; split it up"

type Lines = Iterator[tuple[int, str]]
"""Each line with its number."""


def describe(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


def is_pipe(path: Path) -> bool:
    return path == STDIN or not path.is_file()


def extension(path: Path) -> str:
    """The lower-case extension that tells the format: "csv" for "News.CSV.gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix[1:]


class Meter:
    """Counts the bytes read from files, as they are on disk, for a progress bar."""

    def __init__(self) -> None:
        self._before = 0
        self._file: IO[bytes] | None = None

    @property
    def done(self) -> int:
        # The garbage collector may close the file before the reader that it abandons.
        return self._before + (self._file.tell() if self._file and not self._file.closed else 0)

    @contextmanager
    def open(self, path: Path) -> Iterator[IO[bytes]]:
        with path.open("rb") as file:
            self._file = file if path.is_file() else None
            try:
                yield file
            finally:
                self._before, self._file = self.done, None


@contextmanager
def open_bytes(path: Path, meter: Meter | None = None) -> Iterator[IO[bytes]]:
    try:
        if path == STDIN:
            # A thread left waiting in the buffered stream would hold its lock at exit.
            yield getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
        else:
            unpack: Any = gzip.open if path.suffix.lower() == ".gz" else nullcontext
            with (meter or Meter()).open(path) as file, unpack(file) as stream:
                yield cast(IO[bytes], stream)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file: {error}") from None


def codec_of(encoding: str) -> str:
    """The codec that reads an encoding, with or without a BOM."""
    try:
        "a".encode(encoding)
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding


def numbered_lines(path: Path, encoding: str, meter: Meter | None = None) -> Lines:
    """Each line with its number. Line ends are kept. A BOM states the encoding, and is dropped."""
    codec, source = codec_of(encoding), describe(path)
    with open_bytes(path, meter) as stream:
        buffer = io.BufferedReader(cast(io.RawIOBase, stream))
        start = buffer.peek(4)
        stated = next((name for mark, name in _BOMS.items() if start.startswith(mark)), None)
        # Bad bytes are let through at first, so that the error can name their line.
        text = io.TextIOWrapper(buffer, stated or codec, errors="surrogateescape", newline="")
        number, is_mixed = 1, bool(stated)
        try:
            while line := text.readline(_LONGEST_LINE):
                if len(line) == _LONGEST_LINE:
                    raise InputError(f"{source}, line {number}: {_TOO_LONG}")
                if _UNDECODED.search(line):
                    rest = "" if is_pipe(path) else text.read(_LONGEST_LINE)
                    is_mixed |= bool(_DECODED.search(line + rest))
                    raise UnicodeError
                is_mixed = is_mixed or not line.isascii()
                yield number, line
                number += 1
        except UnicodeError:
            name = (stated or encoding).removesuffix("-sig")
            # Another encoding would garble the lines that are right.
            is_mixed &= name.startswith("utf")
            advice = (
                _MIXED if is_mixed else "save it as UTF-8, or name its encoding with --encoding"
            )
            raise InputError(
                f"{source}, line {number}: this is not {name} text; {advice}"
            ) from None
        finally:
            if not text.closed:
                text.detach().detach()


def read_jsonl(
    lines: Iterable[tuple[int, str]], source: str
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's object, with its line number. Blank lines are skipped."""
    for number, line in lines:
        if line.strip():
            try:
                # Files joined with `cat` can have a BOM at the start of any line.
                record = json.loads(line.lstrip("\ufeff"), parse_constant=lambda _: None)
            except (ValueError, RecursionError) as error:
                reason = getattr(error, "msg", "too deep or too long")
                fault = f"not valid JSON ({reason}); JSONL has one whole object on each line"
                raise InputError(f"{source}, line {number}: {fault}") from None
            if not isinstance(record, dict):
                raise InputError(f"{source}, line {number}: expected a JSON object, as {{...}}")
            yield number, record
