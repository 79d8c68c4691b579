"""What `finetune` trains on, and in which proportions."""

import gc
import json
import math
import os
import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from transformers import BertModel

from fst_onnx import framenet
from fst_onnx.annotations import Annotated
from fst_onnx.corpus.gold import read_annotations
from fst_onnx.errors import InputError
from fst_onnx.lexicon import LEXICON_FILE, Lexicon
from fst_onnx.locks import exclusive
from fst_onnx.models import Checkpoint
from fst_onnx.parser import Parser

from ..checkpoints import FRAMENET_LOADER, Inventory, Loaded, load
from ..lexicon import build_lexicon
from ..onepass_model import OnePassModel
from . import propbank
from .inventories import read_inventory
from .loop import STATE_FILE, Learner, Progress, Trainer
from .onepass import OnePassLearner
from .onepass_start import Sizes, starting_model
from .sources import Source
from .t5 import T5Learner

RECIPE_FILE = "recipe.json"
# Exemplar sentences drawn for each sentence of running text, in equal parts of the run.
_EXEMPLARS = {"t5": (4, 3, 2), "onepass": (8,)}
_PROPBANK_SHARE = 0.15
_DEV_EVERY = 10
_TRIGGER_DRAWS = 2.5
_TAUGHT_DRAWS = 1.25
_UNLABELLED = "everyday", "unannotated"
_MOST_EPOCHS = 12  # Of FrameNet's running text, which a longer run would learn by heart.
_GPU_SCALE = 8


@dataclass(frozen=True)
class Recipe:
    """The choices that must stay the same when a run is resumed."""

    start: str
    train: Sequence[str] = ()
    dev: str | None = None
    inventory: str | None = None
    framenet: bool = True
    exemplars: bool = True
    propbank: bool = False
    conll: Sequence[str] = ()
    teachers: Sequence[str] = ()
    layers: int | None = None
    inner: int | None = None
    head: int | None = None
    heads_from: str | None = None
    freeze: int = 0

    @property
    def sizes(self) -> Sizes:
        return Sizes(self.layers, self.inner, self.head)


def finetune(
    recipe: Recipe,
    folder: Path,
    *,
    minutes: float,
    checks: int,
    device: str | None,
    threads: int,
    scale: int | None,
) -> Progress:
    """Train into `folder`, or go on with the run that is there. It ends as the best checkpoint."""
    _check_folder(recipe, folder)
    chosen = _device(device)
    on_gpu = chosen.type != "cpu"
    # A GPU outruns one core's supply of batches. Workers are forked, which is safe only on Linux.
    workers = threads - 1 if on_gpu and sys.platform == "linux" else 0
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.manual_seed(0)
    torch.set_num_threads(threads - workers)
    torch.backends.cuda.enable_cudnn_sdp(False)  # It would build a kernel for each batch shape.
    torch.set_flush_denormal(True)  # Denormal gradients are many times slower on a CPU.
    loaded = load(Checkpoint(recipe.start))
    inventory = _inventory(recipe, loaded, folder)
    engine = "onepass" if isinstance(loaded.model, BertModel | OnePassModel) else "t5"
    helpers = _helpers(recipe, inventory.lexicon, engine)
    stages, dev = gather(recipe, inventory.lexicon, engine)
    framenet.find_corpus("wordnet")
    for one in loaded, *helpers.values():
        one.model.to(chosen)
    scale = scale or (_GPU_SCALE if on_gpu else 1)
    learner = _learner(recipe, loaded, inventory, stages, scale, helpers, folder)
    gc.freeze()  # The corpus is millions of objects that every collection would walk again.

    folder.mkdir(parents=True, exist_ok=True)
    (folder / RECIPE_FILE).write_text(json.dumps(asdict(recipe), indent=1), encoding="utf-8")
    inventory.save(folder)
    if (loaded.folder / "spiece.model").exists():
        shutil.copyfile(loaded.folder / "spiece.model", folder / "spiece.model")
    with exclusive(folder / STATE_FILE):
        return Trainer(learner, folder, chosen).run(stages, dev, minutes, checks, workers)


def gather(recipe: Recipe, lexicon: Lexicon, engine: str) -> tuple[list[Source], list[Annotated]]:
    """The training sources and the dev sentences. No held-out sentence is in any source."""
    own = [s for path in recipe.train for s in read_annotations(Path(path), lexicon)]
    dev = read_annotations(Path(recipe.dev), lexicon) if recipe.dev else []
    if own and not dev:
        dev = [sentence for sentence in own if sentence.annotations][::_DEV_EVERY]
    held_out = list(dev)
    sources = [Source("own", own, (1,))] if own else []
    if recipe.framenet:
        framenet_dev = framenet.read_split("dev")
        dev = dev or framenet_dev
        held_out += framenet_dev + framenet.read_split("test")
        most = _MOST_EPOCHS if recipe.exemplars else math.inf
        sources.append(Source("train", framenet.read_split("train"), (1,), most_epochs=most))
        if recipe.exemplars:
            sources.append(Source("exemplars", framenet.read_exemplars(), _EXEMPLARS[engine]))
    borrowed = [sentence for path in recipe.conll for sentence in propbank.read_conll(Path(path))]
    if recipe.propbank:
        borrowed += propbank.read_frames(framenet.find_corpus("propbank") / "frames")[2]
    alone = not sources
    if recipe.teachers:
        # A teacher needs no labels. WordNet has the short, everyday sentences that FrameNet lacks.
        sources.append(Source("everyday", _wordnet_examples(), (1,)))
        if recipe.framenet:
            sources.append(Source("unannotated", framenet.read_unannotated(), (0.6,)))
    if borrowed:
        # Beside other data it is a stage of its own, at the start. Alone, it is the whole run.
        stage = (1.0,) if alone else (1e6,) + (0.0,) * round(1 / _PROPBANK_SHARE - 1)
        if not dev:
            held_out = dev = borrowed[::_DEV_EVERY]
        sources.append(Source("propbank", borrowed, stage))

    seen = {sentence.fingerprint for sentence in held_out}
    kept = (
        replace(s, sentences=[x for x in s.sentences if x.fingerprint not in seen]) for s in sources
    )
    sources = [source for source in kept if source.sentences]
    if not any(s.annotations for source in sources for s in source.sentences):
        raise InputError("there is nothing to train on that is not also a dev sentence")
    return _for_t5(sources, *recipe.teachers) if engine == "t5" else sources, dev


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
    files = (
        framenet.find_corpus("wordnet") / f"data.{part}" for part in ("verb", "noun", "adj", "adv")
    )
    quoted = (text for file in files for text in re.findall(r'"(.*?)"', file.read_text("utf-8")))
    return [Annotated(text, (), complete=False) for text in quoted if text.count(" ") >= 3]


def _helpers(recipe: Recipe, lexicon: Lexicon, engine: str) -> dict[str, Loaded]:
    """The encode-once models that teach or lend their heads. T5 learns from a parser's output."""
    if engine == "t5":
        if len(recipe.teachers) > 1 or recipe.heads_from or recipe.freeze or any(recipe.sizes):
            raise InputError(
                "--layers, --inner, --head, --heads-from, --freeze and a second --teacher are for "
                f"encode-once models, and {recipe.start} is a T5"
            )
        for name in recipe.teachers:
            _check_frames(name, Parser(name).lexicon, lexicon)
        return {}
    names = filter(None, [*recipe.teachers, recipe.heads_from])
    helpers = {name: load(Checkpoint(name)) for name in names}
    for name, loaded in helpers.items():
        if not isinstance(loaded.model, OnePassModel):
            raise InputError(f"{name} cannot teach an encode-once model: it is not one itself")
        _check_frames(name, loaded.inventory().lexicon, lexicon)
    return helpers


def _check_frames(name: str, known: Lexicon, learned: Lexicon) -> None:
    if list(known.frames.values()) != list(learned.frames.values()):
        raise InputError(f"{name} cannot teach: its frames are not those being learned")


def _check_folder(recipe: Recipe, folder: Path) -> None:
    if (folder / RECIPE_FILE).exists():
        stored = json.loads((folder / RECIPE_FILE).read_bytes())
        if teacher := stored.pop("teacher", None):  # As releases before 0.3.0 wrote it.
            stored["teachers"] = [teacher]
        earlier, now = json.loads(json.dumps([asdict(Recipe("")) | stored, asdict(recipe)]))
        for name, value in now.items():
            if earlier[name] != value:
                raise InputError(f"{folder} holds a run with {name} = {earlier[name]!r}")
        if (folder / "config.json").exists() and not (folder / STATE_FILE).exists():
            raise InputError(f"{folder} has lost {STATE_FILE}; train --from it into a new folder")
    elif folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty, and holds no run to resume; give a new folder")


def _device(name: str | None) -> torch.device:
    try:
        return torch.empty(
            0, device=name or ("cuda" if torch.cuda.is_available() else "cpu")
        ).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"cannot train on {name!r}: {str(error).splitlines()[0]}") from None


def _inventory(recipe: Recipe, loaded: Loaded, folder: Path) -> Inventory:
    if (folder / STATE_FILE).exists() and (folder / LEXICON_FILE).exists():
        return Inventory.load(folder)
    return read_inventory(recipe.inventory) if recipe.inventory else loaded.inventory()


def _learner(
    recipe: Recipe,
    loaded: Loaded,
    inventory: Inventory,
    sources: list[Source],
    scale: int,
    helpers: dict[str, Loaded],
    folder: Path,
) -> Learner:
    model: Any = loaded.model
    lexicon = inventory.lexicon
    borrowed = [s for source in sources if source.name == "propbank" for s in source.sentences]
    foreign = borrowed and not any(
        a.frame in lexicon.frames for s in borrowed for a in s.annotations
    )
    if not isinstance(model, BertModel | OnePassModel):
        is_framenet = inventory.credit == framenet.CREDIT
        model.config.inference_loader = FRAMENET_LOADER if is_framenet else inventory.credit
        if foreign:  # Prompts spell a frame out, so T5 can learn from frames it will not be asked.
            frames = propbank.read_frames(framenet.find_corpus("propbank") / "frames")[0]
            sources[-1] = replace(sources[-1], lexicon=build_lexicon(frames))
        return T5Learner(model, loaded.tokenizer, lexicon, scale)
    if foreign:
        raise InputError("the encode-once model learns from PropBank only with its --inventory")
    sentences = [sentence for source in sources for sentence in source.sentences]
    donor = helpers.get(recipe.heads_from or "")
    model = starting_model(loaded, inventory, recipe.sizes, donor, sentences, folder / STATE_FILE)
    teachers = [helpers[name] for name in recipe.teachers]
    return OnePassLearner(replace(loaded, model=model), lexicon, scale, teachers, recipe.freeze)
