"""Score a model against gold annotations, stage by stage and end to end."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from .annotations import Annotated
from .lexicon import Lexicon
from .parser import Parser, plan
from .pipeline import Stage
from .results import Bounds
from .sentence import Sentence
from .t5.prompts import close_up

_BATCH = 256

Found = tuple[int, str | None, list[tuple[str, int, int]]]
"""A trigger's offset, its frame, and each element's role and offsets."""


@dataclass
class Score:
    right: float = 0
    found: float = 0
    gold: float = 0

    def add(self, found: Iterable[Hashable], gold: Iterable[Hashable], weight: float = 1) -> None:
        ours, theirs = Counter(found), Counter(gold)
        self.right += weight * (ours & theirs).total()
        self.found += weight * ours.total()
        self.gold += weight * theirs.total()

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.found + self.gold) if self.right else 0.0

    def to_dict(self) -> dict[str, float]:
        precision, recall = (self.right and self.right / n for n in (self.found, self.gold))
        return {"precision": precision, "recall": recall, "f1": self.f1}


def gold_frames(sentence: Annotated) -> list[Found]:
    """In the paper's protocol, each piece of a trigger such as "give ... up" counts as one."""
    found: list[Found] = [
        (start, frame, list(elements))
        for frame, triggers, elements in sentence.annotations
        for start, _ in triggers
    ]
    return sorted(found, key=lambda one: one[0])


def score_stages(parser: Parser, gold: Sequence[Annotated]) -> dict[Stage, Score]:
    """The paper's scores: each stage is given the gold answers of the stages before it."""
    scores: dict[Stage, Score] = {"trigger": Score(), "frame": Score(), "elements": Score()}
    for stage, score in scores.items():
        given = [None if stage == "trigger" else _askable(s, stage, parser.lexicon) for s in gold]
        answered = _run_stage(parser, gold, given, stage)
        for sentence, asked, found in zip(gold, given, answered, strict=True):
            truth = gold_frames(sentence)
            if asked is None:
                score.add({one[0] for one in found}, {one[0] for one in truth})
                continue
            answers = iter(found)
            for one in truth:
                # A gold trigger that cannot be asked about counts as a wrong answer.
                ours = next(answers) if one in asked else (0, None, [])
                if stage == "frame":
                    score.add([ours[1]], [one[1]])
                else:
                    _add_elements(
                        score, sentence.text, [(one[0], *ours[1:])], [one], parser.lexicon
                    )
    return scores


def score_end_to_end(parser: Parser, gold: Sequence[Annotated]) -> dict[Stage, Score]:
    """What users get from raw text: a mistake at one stage is a mistake at every later one."""
    found = (
        [
            (f.trigger.start, f.name, [(e.name, e.start, e.end) for e in f.elements])
            for f in result.frames
        ]
        for result in parser.parse_many(sentence.text for sentence in gold)
    )
    return score_parses(found, gold, parser.lexicon)


def score_parses(
    parses: Iterable[Sequence[Found]], gold: Sequence[Annotated], lexicon: Lexicon
) -> dict[Stage, Score]:
    scores: dict[Stage, Score] = {"trigger": Score(), "frame": Score(), "elements": Score()}
    for found, sentence in zip(parses, gold, strict=True):
        truth = gold_frames(sentence)
        scores["trigger"].add({one[0] for one in found}, {one[0] for one in truth})
        scores["frame"].add({one[:2] for one in found}, {one[:2] for one in truth})
        _add_elements(scores["elements"], sentence.text, found, truth, lexicon)
    return scores


def _add_elements(
    score: Score, text: str, found: Sequence[Found], gold: Sequence[Found], lexicon: Lexicon
) -> None:
    """An element is right if its role and text match. One that is not core weighs half."""

    def labels(frames: Sequence[Found], minor: bool) -> Iterator[Hashable]:
        for trigger, frame, elements in frames:
            non_core = lexicon.frames[frame].non_core if frame in lexicon.frames else ()
            for role, start, end in elements:
                if (role in non_core) == minor:
                    yield trigger, frame, role, close_up(text[start:end]).strip()

    for minor, weight in (False, 1), (True, 0.5):
        score.add(labels(found, minor), labels(gold, minor), weight)


def _askable(sentence: Annotated, stage: Stage, lexicon: Lexicon) -> list[Found]:
    """The gold frames whose trigger is on a word and, to ask for elements, whose name is known."""
    words = Sentence.read(sentence.text)
    return [
        one
        for one in gold_frames(sentence)
        if words.cover(one[0], one[0] + 1) and (stage == "frame" or one[1] in lexicon.frames)
    ]


def _run_stage(
    parser: Parser, gold: Sequence[Annotated], given: Sequence[list[Found] | None], stage: Stage
) -> list[list[Found]]:
    jobs = []
    for index, (sentence, asked) in enumerate(zip(gold, given, strict=True)):
        text, named = sentence.text, stage == "elements"
        triggers = None if asked is None else [(o[0], o[1] if named else None) for o in asked]
        jobs += [
            (index, job) for job in plan(text, [Bounds(0, len(text))], triggers, parser.lexicon)
        ]
    answers: list[list[Found]] = [[] for _ in gold]
    for start in range(0, len(jobs), _BATCH):
        batch = jobs[start : start + _BATCH]
        findings = parser.pipeline.run([job for _, job in batch], last=stage)
        for (index, ((words, _), _)), row in zip(batch, findings, strict=True):
            answers[index] += [
                (
                    words.starts[finding.word],
                    finding.frame,
                    [(role, words.starts[a], words.ends[b]) for role, a, b in finding.roles],
                )
                for finding in row
            ]
    return answers
