"""Give a unit of several words, such as "took over", one frame in place of one for each word."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .units import Fit, Match, UnitIndex, choose_unit, is_particle_verb


@dataclass
class Finding:
    """What is known so far of one trigger. Each stage fills in what is still missing."""

    word: int
    """The word that the engine is asked about."""
    frame: str | None = None
    score: float = 1.0
    unit: Match | None = None
    places: Sequence[int] = ()
    """All the trigger's words, if it has several."""
    is_fixed: bool = False
    """The caller gave the frame, so no other may take its place."""
    roles: list[tuple[str, int, int]] = field(default_factory=list)

    @property
    def start(self) -> int:
        """The first word of the trigger that is shown: the whole unit, or else its head."""
        return self.places[0] if self.places and not self.is_split else self.word

    @property
    def is_split(self) -> bool:
        return bool(self.places) and self.places[-1] - self.places[0] >= len(self.places)


def in_phrase(matches: list[Match]) -> bool:
    """Whether a word could be joined with others, which would then share its frame and score."""
    return any(match.fit >= Fit.SPLIT for match in matches)


def join_phrases(
    findings: list[Finding], words: Sequence[str], matches: list[list[Match]], units: UnitIndex
) -> list[Finding]:
    """A sentence's findings with their units named, and one for each unit of several words."""
    said = {(finding.word, finding.frame) for finding in findings}
    for finding in findings:
        word, frame = finding.word, str(finding.frame)
        finding.unit = best = choose_unit(matches[word], frame, words, word)
        if finding.places or not best or best.fit < Fit.SPLIT:
            continue
        places = units.places(words, word, best.unit)
        alone = choose_unit([m for m in matches[word] if m.fit == Fit.WORD], frame, words, word)
        is_agreed = sum((place, frame) in said for place in places) > 1
        if is_agreed or not alone or (best.fit > Fit.SPLIT and is_particle_verb(best.unit)):
            between = range(places[0], places[-1] + 1)
            finding.places = [at for at in between if at in places or words[at] == "-"]
        else:  # The frame is that of the word alone, as in "found the way out".
            finding.unit = alone
    return _settle(findings) if any(finding.places for finding in findings) else findings


def _settle(findings: list[Finding]) -> list[Finding]:
    """Where findings claim the same word, a phrase wins, and then the higher score."""
    kept: list[Finding] = []
    owners: dict[int, Finding] = {}
    for finding in sorted(findings, key=lambda one: (not one.places, one.is_split, -one.score)):
        places, rival = finding.places or [finding.word], owners.get(finding.word)
        if rival and rival.word == finding.word:
            kept.append(finding)  # The caller gave one word two frames.
        elif rival and rival.frame == finding.frame:
            rival.score = max(rival.score, finding.score)
        # Units of one frame may share a word, as in "chemical and biological weapons".
        elif finding.is_fixed or all(
            owners[at].frame == finding.frame for at in places if at in owners
        ):
            kept.append(finding)
            owners = dict.fromkeys(places, finding) | owners
    for finding in kept:
        if finding.places and owners[finding.places[0]] is finding:
            finding.word = finding.places[0]
    return sorted(kept, key=lambda finding: finding.start)
