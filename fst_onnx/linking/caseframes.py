"""Case frames, and reading them from JSONL or from Kyoto University's XML."""

import codecs
import math
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from xml.parsers import expat

from .._util.lines import (
    Meter,
    codec_of,
    describe,
    extension,
    numbered_lines,
    open_bytes,
    read_jsonl,
)
from ..errors import InputError

_KYOTO_CASES = {"ガ格": "ga", "ヲ格": "wo", "ニ格": "ni", "ト格": "to", "デ格": "de"}
_VERB = "動"


@dataclass(frozen=True)
class CaseFrame:
    """A verb, and how often each noun was seen in each of its cases.

    The gold fields and `split` are for evaluation only.
    """

    predicate: str
    cases: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    id: Any = None
    language: str | None = None
    gold_frames: Mapping[str, float] = field(default_factory=dict)
    gold_roles: Mapping[str, Mapping[str, Mapping[str, float]]] = field(default_factory=dict)
    split: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.predicate, str) or not self.predicate.strip():
            raise InputError("'predicate' must be a verb, as a string")
        shapes = {
            "cases": (2, "{case: {noun: count}}"),
            "gold_frames": (1, "{frame: count}"),
            "gold_roles": (3, "{frame: {case: {element: count}}}"),
        }
        for name, (depth, shape) in shapes.items():
            if not _holds_counts(getattr(self, name), depth):
                raise InputError(f"{name!r} must be {shape}, with no count below 0")

    @property
    def is_japanese(self) -> bool:
        return re.match(r"\s*(ja|jp|jpn|japanese)(?![a-z])", str(self.language).lower()) is not None

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        given = {key.strip().lower(): value for key, value in record.items() if value is not None}
        known = {name: given[name] for name in cls.__dataclass_fields__ if name in given}
        return cls(**{"predicate": "", **known})


def read_case_frames(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    meter: Meter | None = None,
) -> Iterator[CaseFrame]:
    """Stream the case frames of a file, gzipped or not.

    Args:
        format: "jsonl", or "xml" for Kyoto University's. By default, the file's extension.
        encoding: That of the file's text.
        meter: Counts the bytes read.

    Raises:
        InputError: A line is malformed. The case frames before it are yielded first.
    """
    path = Path(path)
    if (format or extension(path)) == "xml":
        yield from _KyotoReader(path).read(encoding, meter)
        return
    for number, record in read_jsonl(numbered_lines(path, encoding, meter), describe(path)):
        try:
            yield CaseFrame.from_dict(record)
        except InputError as error:
            raise InputError(f"{describe(path)}, line {number}: {error}") from None


def plain_case(case: str) -> str:
    """The one spelling of a case's name by which it is recognised: "ga" for "GA" and "ガ格"."""
    return _KYOTO_CASES.get(case.strip(), case.strip().lower())


def _holds_counts(value: object, depth: int) -> bool:
    if not depth:
        is_number = hasattr(value, "__float__") and not isinstance(value, bool | str)
        return is_number and 0 <= value < 1e18  # type: ignore[operator]
    return isinstance(value, Mapping) and all(
        isinstance(key, str) and _holds_counts(inner, depth - 1) for key, inner in value.items()
    )


def _surface(word: str) -> str:
    """ "割る" from "割る/わる?破る/わる~テ形": no readings, alternatives or auxiliaries."""
    morphemes = word.strip().partition("~")[0].split("+")
    return "".join(morpheme.partition("?")[0].partition("/")[0] for morpheme in morphemes)


class _KyotoReader:
    """entry > caseframe > argument > component. Only one case frame is held at a time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._parser = expat.ParserCreate()
        self._parser.buffer_text = True
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._open, self._close
        self._parser.CharacterDataHandler = self._read_text
        self._parser.EntityDeclHandler = self._parser.SkippedEntityHandler = self._refuse_entity
        self._within: dict[str, dict[str, str]] = {}
        self._cases: dict[str, dict[str, float]] = {}
        self._text = ""
        self._ready: list[CaseFrame] = []
        self._seen = False

    def read(self, encoding: str, meter: Meter | None) -> Iterator[CaseFrame]:
        decoder = codecs.getincrementaldecoder(codec_of(encoding))()
        with open_bytes(self._path, meter) as stream:
            ended = False
            while not ended:
                data = stream.read(1 << 16)
                ended = not data
                try:
                    self._parser.Parse(decoder.decode(data, ended), ended)
                except expat.ExpatError as error:
                    raise self._error(f"not valid XML ({expat.ErrorString(error.code)})") from None
                except UnicodeError as error:
                    ahead = data[: getattr(error, "start", 0)].count(b"\n")
                    fault = f"this is not {encoding} text; name its encoding with --encoding"
                    raise self._error(fault, ahead) from None
                finally:  # What was read before a fault is still handed on.
                    yield from self._ready
                    self._ready = []
        if not self._seen:
            raise InputError(f"{describe(self._path)} has no <caseframe> inside an <entry>")

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        self._within[tag], self._text = attributes, ""
        if tag == "caseframe":
            self._cases = {}

    def _read_text(self, text: str) -> None:
        if "component" in self._within:
            self._text += text

    def _close(self, tag: str) -> None:
        attributes = self._within.pop(tag, {})
        if tag == "component":
            case, noun = self._attribute("argument", "case"), _surface(self._text)
            try:
                count = float(attributes.get("frequency", 1))
            except ValueError:
                count = math.nan
            if not _holds_counts(count, 0):
                raise self._error(f"the frequency {attributes['frequency']!r} is not a count")
            if noun and noun != "補文" and not noun.startswith("<"):  # Those are classes.
                nouns = self._cases.setdefault(_KYOTO_CASES.get(case, case), {})
                nouns[noun] = nouns.get(noun, 0) + count
        elif tag == "caseframe":
            verb, name = _surface(self._attribute("entry", "headword")), attributes.get("id")
            self._seen = True
            from_id = name.rpartition(":")[2] if name and ":" in name else _VERB
            if verb and self._within["entry"].get("predtype", from_id).startswith(_VERB):
                self._ready.append(CaseFrame(verb, self._cases, name, "ja"))

    def _attribute(self, tag: str, name: str) -> str:
        if name not in self._within.get(tag, {}):
            raise self._error(f"expected to be inside <{tag} {name}=...>")
        return self._within[tag][name]

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise self._error(f"the entity {name!r} is not allowed: XML entities are not expanded")

    def _error(self, fault: str, ahead: int = 0) -> InputError:
        line = self._parser.CurrentLineNumber + ahead
        return InputError(f"{describe(self._path)}, line {line}: {fault}")
