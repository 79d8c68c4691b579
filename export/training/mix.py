"""What `finetune` trains on, and in which proportions."""

import math
import re
from dataclasses import replace
from pathlib import Path

from fst_onnx._util.corpora import find_corpus, wordnet_files
from fst_onnx.datasets import framenet
from fst_onnx.datasets.annotations import Annotated
from fst_onnx.datasets.gold import read_annotations
from fst_onnx.errors import InputError
from fst_onnx.lexicon.framenet import has_framenet
from fst_onnx.lexicon.frames import Lexicon
from fst_onnx.parser import Parser

from . import propbank
from .examples import View
from .loop import FRAMENET_DEV
from .recipe import Recipe
from .sources import Source

# Exemplar sentences drawn for each sentence of running text, in equal parts of the run.
# An anchored model has learned them already.
_EXEMPLARS = {"t5": (4, 3, 2), "onepass": (8,), "anchored": (3,)}
_WIDE_DRAWS, _SENSE_DRAWS, _WIDE_DEV_EVERY = 5, 2, 25
_BOTH_LEXICONS = View.FRAMENET, View.FRAMENET, View.UNMARKED
_DATA = Path(__file__).parents[1] / "data"
_PROPBANK_SHARE = 0.15
_DEV_EVERY = 10
_TRIGGER_DRAWS = 2.5
_TAUGHT_DRAWS = 1.25
_UNLABELLED = "everyday", "unannotated"
_MOST_EPOCHS = 12  # Of FrameNet's running text, which a longer run would learn by heart.


def gather(
    recipe: Recipe, lexicon: Lexicon, engine: str, *, anchored: bool = False
) -> tuple[list[Source], dict[str, list[Annotated]]]:
    """The training sources, and the dev sentences by name. No held-out sentence is in a source."""
    own = [s for path in recipe.train for s in read_annotations(Path(path), lexicon)]
    dev = read_annotations(Path(recipe.dev), lexicon) if recipe.dev else []
    if own and not dev:
        dev = [sentence for sentence in own if sentence.annotations][::_DEV_EVERY]
    devs: dict[str, list[Annotated]] = {}
    held_out = list(dev)
    sources = [Source("own", own, (1,))] if own else []
    if recipe.framenet:
        most = _MOST_EPOCHS if recipe.exemplars else math.inf
        train = framenet.read_split("train")
        sources.append(Source("train", train, (1,), most_epochs=most, views=_BOTH_LEXICONS))
        if recipe.exemplars:
            exemplars = framenet.read_exemplars()
            draws = _EXEMPLARS["anchored" if anchored else engine]
            sources.append(Source("exemplars", exemplars, draws, views=_BOTH_LEXICONS))
        # T5 is not told which words a lexicon lists, so it could not keep to FrameNet's on request.
        if engine == "onepass" and has_framenet(lexicon):
            wide, senses = (_labelled(name, lexicon) for name in ("wide", "senses"))
            held_out += devs.setdefault("wide", wide[::_WIDE_DEV_EVERY])
            sources.append(Source("wide", wide, (_WIDE_DRAWS,), most_epochs=_MOST_EPOCHS))
            sources.append(Source("senses", senses, (_SENSE_DRAWS,), most_epochs=_MOST_EPOCHS))
        held_out += devs.setdefault(FRAMENET_DEV, framenet.read_split("dev"))
        held_out += framenet.read_split("test")
    devs |= {"own": dev} if dev else {}
    borrowed = [sentence for path in recipe.conll for sentence in propbank.read_conll(Path(path))]
    if recipe.propbank:
        borrowed += propbank.read_frames(find_corpus("propbank") / "frames")[2]
    alone = not sources
    if recipe.teachers:
        # A teacher needs no labels. WordNet has the short, everyday sentences that FrameNet lacks.
        sources.append(Source("everyday", _wordnet_examples(), (1,)))
        if recipe.framenet:
            sources.append(Source("unannotated", framenet.read_unannotated(), (0.6,)))
    if borrowed:
        # Beside other data it is a stage of its own, at the start. Alone, it is the whole run.
        stage = (1.0,) if alone else (1e6,) + (0.0,) * round(1 / _PROPBANK_SHARE - 1)
        if not devs:
            held_out = devs["propbank"] = borrowed[::_DEV_EVERY]
        sources.append(Source("propbank", borrowed, stage))

    seen = {sentence.fingerprint for sentence in held_out}
    kept = (
        replace(s, sentences=[x for x in s.sentences if x.fingerprint not in seen]) for s in sources
    )
    sources = [source for source in kept if source.sentences]
    if not any(s.annotations for source in sources for s in source.sentences):
        raise InputError("there is nothing to train on that is not also a dev sentence")
    return _for_t5(sources, *recipe.teachers) if engine == "t5" else sources, devs


def _labelled(name: str, lexicon: Lexicon) -> list[Annotated]:
    return read_annotations(_DATA / f"{name}.jsonl.gz", lexicon)


def _for_t5(sources: list[Source], teacher: str | None = None) -> list[Source]:
    """A sentence gives T5 one trigger task but five of each other, so triggers get more text."""
    marked = [sentence for source in sources for sentence in source.sentences if sentence.complete]
    draws = _TRIGGER_DRAWS - _TAUGHT_DRAWS * bool(teacher)
    most = min(source.most_epochs for source in sources) / 2
    added = [Source("triggers", marked, (draws,), triggers_only=True, most_epochs=most)]
    if teacher:
        names = "exemplars", *_UNLABELLED
        partial = [s for source in sources if source.name in names for s in source.sentences]
        added.append(
            Source("taught", partial, (_TAUGHT_DRAWS,), teacher=Parser(teacher, threads=1))
        )
    return [s for s in added + sources if s.sentences and s.name not in _UNLABELLED]


def _wordnet_examples() -> list[Annotated]:
    quoted = (text for file in wordnet_files("data.{}") for text in re.findall(r'"(.*?)"', file))
    return [Annotated(text, (), complete=False) for text in quoted if text.count(" ") >= 3]
