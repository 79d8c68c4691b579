"""A model's frames with their definitions, and looking them up as a person would."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from .._util.tables import read_table, write_table
from ..errors import InputError
from ..text.words import Sentence
from .additions import extended_entries
from .framenet import is_core
from .frames import Lexicon
from .units import Fit, UnitIndex

DEFINITIONS_FILE = "definitions.json.gz"


@dataclass
class Inventory:
    """The frames that a model knows, as its folder stores them. `credit` names their makers."""

    lexicon: Lexicon
    definitions: dict[str, str]
    credit: str

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Lexicon.load(folder), **read_table(folder / DEFINITIONS_FILE))

    def save(self, folder: Path) -> None:
        self.lexicon.save(folder)
        table = {"definitions": self.definitions, "credit": self.credit}
        write_table(folder / DEFINITIONS_FILE, table)

    def look_up(self, query: str) -> list[str] | list[dict[str, Any]] | dict[str, Any]:
        """All names for an empty query, an entry for each frame of a word, or one named frame.

        Raises:
            InputError: The query is neither a listed word nor a frame.
        """
        if not (query := query.strip()):
            return list(self.lexicon.frames)
        if query not in self.lexicon.frames and (units := self._units(query)):
            return [
                {"name": name, "lexical_units": own, "definition": self.definitions.get(name, "")}
                for name, own in sorted(units.items())
            ]
        try:
            frame = self.lexicon.frame(query.replace(" ", "_"))
        except InputError as error:
            raise InputError(f"no frame lists the word {query!r}, and it is an {error}") from None
        core = [role for role in frame.elements if is_core(frame, role)]
        frame = frame._replace(core=core, non_core=[r for r in frame.non_core if r not in core])
        return {**frame._asdict(), "definition": self.definitions.get(frame.name, "")}

    def _units(self, text: str) -> dict[str, list[str]]:
        """The units by frame that a word or phrase, such as "gave" or "give.v", is a form of."""
        phrase, dot, part = text.rpartition(".") if "." in text.strip(".") else (text, "", "")
        words = Sentence.read(phrase).words
        fits = (Fit.WORD,) if len(words) == 1 else (Fit.PHRASE, Fit.SPLIT)
        index = UnitIndex(self.lexicon, extended_entries(self.lexicon))
        units: dict[str, list[str]] = {}
        for match in index.find(words)[0] if words else ():
            if match.fit in fits and match.unit.endswith(dot + part):
                note = " (extended)" * (match.origin == "extended")
                units.setdefault(match.frame, []).append(match.unit + note)
        return units
