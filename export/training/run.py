"""`finetune`: open the models, make a learner for the engine, and train it."""

import gc
import json
import os
import sys
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from transformers import BertModel

from fst_onnx._util.corpora import find_corpus, open_wordnet
from fst_onnx._util.locks import exclusive
from fst_onnx._util.staging import discard_partial, staged
from fst_onnx.datasets import framenet
from fst_onnx.errors import InputError
from fst_onnx.lexicon.build import build_lexicon
from fst_onnx.lexicon.framenet import has_framenet
from fst_onnx.lexicon.frames import LEXICON_FILE, Lexicon
from fst_onnx.lexicon.inventory import Inventory
from fst_onnx.models.catalog import resolve
from fst_onnx.models.manifest import CONFIG_FILE
from fst_onnx.parser import Parser

from ..checkpoints import FRAMENET_LOADER, Loaded, load
from ..onepass.model import OnePassModel
from . import propbank
from .inventories import read_inventory, with_frames
from .loop import STATE_FILE, Budget, Learner, Progress, Trainer
from .mix import gather
from .onepass.learner import OnePassLearner
from .onepass.start import starting_model
from .recipe import Recipe
from .sources import Source
from .t5 import T5Learner

_GPU_SCALE = 8


def finetune(
    recipe: Recipe,
    folder: Path,
    budget: Budget,
    *,
    device: str | None,
    threads: int,
    scale: int | None,
) -> Progress:
    """Train into `folder`, or go on with the run that is there. It ends as the best checkpoint.

    Raises:
        InputError: An option or an annotation is bad, or another run has the folder.
    """
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with exclusive(folder / STATE_FILE):
            recipe = recipe.check_folder(folder)
            discard_partial(folder)
            return _train(recipe, folder, budget, device, threads, scale)
    finally:
        if is_new and not any(folder.iterdir()):  # The run was refused before it began.
            folder.rmdir()


def _train(
    recipe: Recipe,
    folder: Path,
    budget: Budget,
    device: str | None,
    threads: int,
    scale: int | None,
) -> Progress:
    chosen = _device(device)
    on_gpu = chosen.type != "cpu"
    # A GPU outruns one core's supply of batches. Workers are forked, which is safe only on Linux.
    workers = threads - 1 if on_gpu and sys.platform == "linux" else 0
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.manual_seed(recipe.seed)
    torch.set_num_threads(threads - workers)
    torch.backends.cuda.enable_cudnn_sdp(False)  # It would build a kernel for each batch shape.
    torch.set_flush_denormal(True)  # Denormal gradients are many times slower on a CPU.
    loaded = load(resolve(recipe.start))
    inventory = _inventory(recipe, loaded, folder)
    recipe = recipe.decided(inventory.lexicon)
    engine = "onepass" if isinstance(loaded.model, BertModel | OnePassModel) else "t5"
    helpers = _helpers(recipe, inventory.lexicon, engine)
    stages, dev = gather(recipe, inventory.lexicon, engine, anchored=_is_anchored(recipe, loaded))
    open_wordnet()
    for one in loaded, *helpers.values():
        one.model.to(chosen)
    scale = scale or (_GPU_SCALE if on_gpu else 1)
    learner = _learner(recipe, loaded, inventory, stages, scale, helpers, folder)

    recipe.save(folder)
    with staged(folder, merge=True) as partial:
        inventory.save(partial)
        if (loaded.folder / "spiece.model").exists():
            (loaded.folder / "spiece.model").copy_into(partial)
        if isinstance(learner.model, OnePassModel) and not (folder / STATE_FILE).exists():
            learner.model.save_config(partial)
    gc.freeze()  # The corpus is millions of objects that every collection would walk again.
    try:
        return Trainer(learner, folder, chosen, recipe.seed).run(stages, dev, budget, workers)
    finally:
        gc.unfreeze()


def _is_anchored(recipe: Recipe, loaded: Loaded) -> bool:
    """Whether the run adapts a model that parses FrameNet already, and has no better teacher."""
    is_changed = recipe.teachers or recipe.heads_from or any(recipe.sizes)
    is_adapted = recipe.framenet and isinstance(loaded.model, OnePassModel) and not is_changed
    return bool(is_adapted) and has_framenet(loaded.inventory().lexicon)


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
    helpers = {name: load(resolve(name)) for name in names}
    for name, loaded in helpers.items():
        if not isinstance(loaded.model, OnePassModel):
            raise InputError(f"{name} cannot teach an encode-once model: it is not one itself")
        _check_frames(name, loaded.inventory().lexicon, lexicon)
    return helpers


def _check_frames(name: str, known: Lexicon, learned: Lexicon) -> None:
    if list(known.frames.values()) != list(learned.frames.values()):
        raise InputError(f"{name} cannot teach: its frames are not those being learned")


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
    inventory = read_inventory(recipe.inventory) if recipe.inventory else loaded.inventory()
    return with_frames(inventory, Path(recipe.add_frames)) if recipe.add_frames else inventory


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
            frames = propbank.read_frames(find_corpus("propbank") / "frames")[0]
            sources[-1] = replace(sources[-1], lexicon=build_lexicon(frames))
        return T5Learner(model, loaded.tokenizer, lexicon, scale)
    if foreign:
        raise InputError("the encode-once model learns from PropBank only with its --inventory")
    sentences = [sentence for source in sources for sentence in source.sentences]
    teachers = [helpers[name] for name in recipe.teachers]
    anchor, anchored = None, _is_anchored(recipe, loaded)
    is_resumed = (folder / STATE_FILE).exists() and (folder / CONFIG_FILE).exists()
    if anchored or not is_resumed:
        donor = helpers.get(recipe.heads_from or "")
        model = starting_model(loaded, inventory, recipe.sizes, donor, sentences)
        anchor = deepcopy(model) if anchored else None
    if is_resumed:
        # The state has the weights, and the config their shape, even if `start` has changed since.
        model = OnePassModel.build(json.loads((folder / CONFIG_FILE).read_bytes()), lexicon)
    own = replace(loaded, model=model)
    return OnePassLearner(own, lexicon, scale, teachers, recipe.freeze, anchor)
