"""CoNLL-U: a block of tokens for each sentence."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from .._util.lines import Lines, describe
from .._util.terminal import one_line
from ..errors import InputError
from ..results import Frame, Result
from ..text.words import Sentence
from .base import Items, ReadOptions, WriteOptions, Writer
from .records import Records, record_items

_FILLED = re.compile(r"\S+")
_TOKEN_ID = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?")
_FIRST_SENTENCE = re.compile(r"# sent_id = (.*)-1")


def read(lines: Lines, path: Path, options: ReadOptions) -> Items:
    """An item for each sentence. Its comments are its columns, and `sent_id` is its id."""
    return record_items(_sentences(lines, describe(path)), describe(path), options)


def _blocks(lines: Lines) -> Iterator[list[tuple[int, str]]]:
    """Files that were joined with `cat` may lack the blank line between two sentences."""
    block: list[tuple[int, str]] = []
    for number, raw in lines:
        line = raw.strip("\r\n\ufeff")
        is_start = line.startswith(("#", "1\t", "1-"))
        if not line.strip() or (
            is_start and block and not block[-1][1].startswith(("#", "0", "1-"))
        ):
            yield block
            block = []
        block += [(number, line)] if line.strip() else []
    yield block


def _sentences(lines: Lines, source: str) -> Records:
    for block in _blocks(lines):
        comments, words, covered = {}, "", 0
        for number, line in block:
            cells = line.split("\t")
            if line.startswith("#"):
                key, _, value = line.lstrip("#").partition("=")
                comments[key.strip()] = value.strip()
            elif len(cells) < 2 or not (token := _TOKEN_ID.fullmatch(cells[0])):
                raise InputError(f"{source}, line {number}: not a token of CoNLL-U or a comment")
            elif int(token[1]) > covered and token[2] != ".":  # Else it is not in the text.
                covered = int(token[3] or token[1])
                words += cells[1] + " " * ("SpaceAfter=No" not in cells[-1])
        if words:
            text = comments.get("text") or words.rstrip()
            yield block[0][0], comments | {"id": comments.get("sent_id"), "text": text}


def writer(options: WriteOptions) -> Writer[Result]:
    written = (_FIRST_SENTENCE.fullmatch(line.rstrip()) for line in options.written)
    used = Counter(found[1] for found in written if found)

    def item(result: Result) -> Iterator[str]:
        name = _composed("_".join(one_line(result.id).split())) or "_"
        # UD keeps "/" in a sentence's id for parallel corpora, and wants no two ids alike.
        stem = plain = name.replace("/", "_")
        while used[stem]:
            used[plain] += 1
            stem = f"{plain}~{used[plain]}"
        used[stem] += bool(result.sentences)
        source = {"source_file": result.source_file} if result.source_file else {}
        about = source | {f"input_{key}": value for key, value in result.columns.items()}
        for number, (bounds, frames) in enumerate(result.by_sentence(), 1):
            text = one_line(result.text[slice(*bounds)])
            comments = {"newdoc id": name} if number == 1 else {}
            comments |= {"sent_id": f"{stem}-{number}", "text": " ".join(text.split()) or "_"}
            comments |= about if number == 1 else {}
            comments |= {"skipped": bounds.skipped} if bounds.skipped else {}
            lines = [one_line(f"# {key} = {value}").rstrip() for key, value in comments.items()]
            lines += _token_lines(result.text, *bounds, frames)
            yield _composed("\n".join(lines)) + "\n\n"

    return Writer(item)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _token_lines(text: str, start: int, end: int, frames: list[Frame]) -> Iterator[str]:
    """Ten columns, with offsets, frames and roles in the last one. There is no syntax."""
    words, shown = Sentence.read(text, start, end), one_line(text[start:end])
    # The models' words and whatever else stands between them, all cut at white space.
    edges = sorted({start, *words.starts, *words.ends, end})
    pieces = (_FILLED.finditer(shown, a - start, b - start) for a, b in pairwise(edges))
    spans = [(start + one.start(), start + one.end()) for found in pieces for one in found]
    starts, ends = zip(*(spans := spans or [(start, end)]), strict=True)
    notes: list[dict[str, list[str]]] = [{} for _ in spans]

    def tokens(first: int, last: int) -> range:
        return range(bisect_right(ends, first), bisect_left(starts, last))

    for frame in frames:
        at = tokens(frame.trigger.start, frame.trigger.end).start
        own = {"Frame": frame.name, "LU": frame.lexical_unit, "Score": frame.score}
        for key, value in (own | {"Origin": frame.origin}).items():
            if value is not None:
                notes[at].setdefault(key, []).append(str(value).replace(" ", "_"))
        for index in (index for span in frame.spans for index in tokens(span.start, span.end)):
            if index != at:
                notes[index].setdefault("PartOf", []).append(str(at + 1))
        for element in frame.elements:
            for index in (filled := tokens(element.start, element.end)):
                tag = "B" if index == filled.start else "I"
                notes[index].setdefault("FE", []).append(f"{at + 1}:{tag}-{element.name}")
    for index, ((first, last), note) in enumerate(zip(spans, notes, strict=True), 1):
        if starts[index : index + 1] == (last,):
            note["SpaceAfter"] = ["No"]
        note["TokenRange"] = [f"{first}:{last}"]
        misc = "|".join(f"{key}={','.join(values)}" for key, values in note.items())
        form = shown[first - start : last - start].strip() or "_"
        yield "\t".join([str(index), form, *"_" * 7, misc])
