"""Put gold sentences to a parser, stage by stage and end to end."""

from collections.abc import Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import Any

from .._util.sampling import spread
from ..datasets.annotations import Annotated
from ..datasets.framenet import read_split
from ..datasets.gold import read_annotations
from ..datasets.spelling import SPELLINGS
from ..lexicon.frames import Lexicon
from ..parser import Parser
from ..pipeline import Request, Stage, plan
from ..results import Result
from ..text.offsets import Located
from ..text.words import Sentence, trigger_words
from .scoring import Found, Score, Scores, add_elements, gold_frames, score_parses

_BATCH = 256


def evaluate(
    parser: Parser,
    *,
    split: str = "test",
    data: Path | None = None,
    spelling: str = "original",
    limit: int | None = None,
) -> dict[str, Any]:
    """The number of sentences, and each stage's precision, recall and F1 by both protocols.

    Args:
        split: The part of FrameNet to score on.
        data: A file of annotations to score on instead.
        spelling: One of `SPELLINGS`, in which to rewrite the sentences.
        limit: Use only this many sentences, spread evenly.
    """
    every = read_annotations(data, parser.lexicon) if data else read_split(split)
    gold = list(map(SPELLINGS[spelling], spread(every, limit)))
    return {"sentences": len(gold)} | {
        kind: {stage: score.to_dict() for stage, score in scorer(parser, gold).items()}
        for kind, scorer in (("per_stage", score_stages), ("end_to_end", score_end_to_end))
    }


def score_end_to_end(parser: Parser, gold: Sequence[Annotated]) -> Scores:
    """What users get from raw text."""
    results = parser.parse_many(sentence.text for sentence in gold)
    return score_parses(map(found_in, results), gold, parser.lexicon)


def found_in(result: Result) -> list[Found]:
    """The paper's protocol counts each word of a unit as a trigger."""
    return [
        Found(start, f.name, [(e.name, e.start, e.end) for e in f.elements])
        for f in result.frames
        for span in f.spans
        for start, _ in trigger_words(result.text, span.start, span.end)
    ]


def score_stages(parser: Parser, gold: Sequence[Annotated]) -> Scores:
    """The paper's scores: each stage is given the gold answers of the stages before it."""
    lexicon = parser.lexicon
    marked = _answers(parser, gold, "trigger")
    trigger, frame, elements = score_parses(marked, gold, lexicon)["trigger"], Score(), Score()
    answers = _answers(parser, gold, "frame"), _answers(parser, gold, "elements")
    for sentence, named, filled in zip(gold, *answers, strict=True):
        words = Sentence.read(sentence.text)
        for truth in gold_frames(sentence):
            # A gold trigger that could not be asked about counts as a wrong answer.
            start = _word_start(words, truth.trigger)
            frame.add([next((f.frame for f in named if f.trigger == start), None)], [truth.frame])
            ours = [
                f._replace(trigger=truth.trigger) for f in filled if f[:2] == (start, truth.frame)
            ]
            add_elements(elements, sentence.text, ours, [truth], lexicon)
    return {"trigger": trigger, "frame": frame, "elements": elements}


def _word_start(words: Sentence, offset: int) -> int | None:
    covered = words.cover(offset, offset + 1)
    return words.starts[covered[0]] if covered else None


def _requests(sentence: Annotated, stage: Stage, lexicon: Lexicon) -> Iterator[Request]:
    """Ask about the gold triggers that are on a word and, for elements, whose frame is known."""
    words = Sentence.read(sentence.text)
    given = [
        Located(offset, offset + 1, frame if stage == "elements" else None)
        for offset, frame, _ in gold_frames(sentence)
        if _word_start(words, offset) is not None and (stage == "frame" or frame in lexicon.frames)
    ]
    return plan([words], None if stage == "trigger" else given, lexicon)


def _answers(parser: Parser, gold: Sequence[Annotated], stage: Stage) -> list[list[Found]]:
    answers: list[list[Found]] = [[] for _ in gold]
    asked = (
        (answer, request)
        for answer, sentence in zip(answers, gold, strict=True)
        for request in _requests(sentence, stage, parser.lexicon)
    )
    for batch in batched(asked, _BATCH, strict=False):
        findings = parser.pipeline.run([request for _, request in batch], only_to=stage)
        for (answer, request), row in zip(batch, findings, strict=True):
            words = request.window.sentence
            answer += [
                Found(
                    words.starts[finding.word],
                    finding.frame,
                    [(role, words.starts[a], words.ends[b]) for role, a, b in finding.roles],
                )
                for finding in row
            ]
    return answers
