"""CoNLL-U: a block of tokens for each sentence."""

import re
from collections.abc import Iterator, Mapping

from .._util.terminal import one_line
from ..results import Result
from ..text.words import Sentence
from .base import WriteOptions, Writer

_FILLED = re.compile(r"\S+")


def writer(options: WriteOptions) -> Writer[Result]:
    return Writer(_blocks)


def _blocks(result: Result) -> Iterator[str]:
    """Ten columns, with offsets, frames and roles in the last one. There is no syntax."""
    for number, (bounds, frames) in enumerate(result.by_sentence(), 1):
        spans = _tokens(result.text, *bounds)
        firsts = {start: index for index, (start, _) in enumerate(spans)}
        lasts = {end: index for index, (_, end) in enumerate(spans)}
        notes: list[dict[str, list[str]]] = [{} for _ in spans]
        for frame in frames:
            at = firsts[frame.trigger.start]
            own = {"Frame": frame.name, "LU": frame.lexical_unit, "Score": frame.score}
            for key, value in own.items():
                if value is not None:
                    notes[at].setdefault(key, []).append(str(value).replace(" ", "_"))
            for element in frame.elements:
                for index in range(firsts[element.start], lasts[element.end] + 1):
                    tag = "B" if index == firsts[element.start] else "I"
                    notes[index].setdefault("FE", []).append(f"{at + 1}:{tag}-{element.name}")
        name = "_".join(one_line(result.id).split())
        comments: Mapping[str, object] = {
            **({"newdoc id": name} if number == 1 else {}),
            "sent_id": f"{name}-{number}",
            "text": " ".join(result.text[bounds.start : bounds.end].split()),
            **{f"input_{key}": value for key, value in result.columns.items() if number == 1},
        }
        lines = [one_line(f"# {key} = {value}") for key, value in comments.items()]
        for index, ((start, end), note) in enumerate(zip(spans, notes, strict=True), 1):
            if end in firsts:
                note["SpaceAfter"] = ["No"]
            note["TokenRange"] = [f"{start}:{end}"]
            misc = "|".join(f"{key}={','.join(values)}" for key, values in note.items())
            lines.append("\t".join([str(index), one_line(result.text[start:end]), *"_" * 7, misc]))
        yield "\n".join(lines) + "\n\n"


def _tokens(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """The models' words, and whatever else between them is not white space."""
    words = Sentence.read(text, start, end)
    gaps = zip((start, *words.ends), (*words.starts, end), strict=True)
    others = [match.span() for gap in gaps for match in _FILLED.finditer(text, *gap)]
    return sorted([*zip(words.starts, words.ends, strict=True), *others])
