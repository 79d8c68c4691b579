"""T5-base against CTranslate2: the encoder, and a fixed number of steps of one token each.

The weights are random, so this times the graphs alone, with no gain from grammars or drafts.
"""

import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

from contestants import Contestant, checkpoint_of
from environments import WORK
from runners import STEPS

from fst_onnx import Parser
from fst_onnx._util.staging import staged
from fst_onnx.engines.t5.prompts import elements_prompt
from fst_onnx.models.catalog import resolve
from fst_onnx.text.words import Sentence

SHAPE = {"d_model": 768, "d_ff": 3072, "num_heads": 12, "num_layers": 12}
# How many prompts come at once: about one sentence's, and a share of a corpus.
GROUPS = (6, 24)


def random_checkpoint(model):
    folder = WORK / "base" / "checkpoint"
    if not folder.exists():
        from transformers import T5Config, T5ForConditionalGeneration

        with staged(folder) as partial:
            skipped = shutil.ignore_patterns("*.safetensors")
            shutil.copytree(checkpoint_of(model), partial, ignore=skipped)
            config = T5Config(**SHAPE, decoder_start_token_id=0)
            T5ForConditionalGeneration(config).save_pretrained(partial)
    return folder


def race(model, gold, core_counts):
    """Milliseconds for a prompt of the element stage, one from each gold sentence."""
    from fst_onnx_export.convert import convert

    lexicon, checkpoint, rows = Parser(model).lexicon, random_checkpoint(model), {}
    prompts = [
        elements_prompt(Sentence.read(s.text), 0, lexicon.frame(s.annotations[0].frame))
        for s in gold
    ]
    with tempfile.TemporaryDirectory(dir=WORK) as scratch:
        convert(resolve(checkpoint), folder := Path(scratch, "model"))
        weights = {"ours_steps": folder, "ctranslate2_steps": checkpoint}
        for cores in core_counts:
            with ExitStack() as stack:
                entered = {
                    name: Contestant(stack, weights[name], name, 1, cores) for name in weights
                }
                rows[cores] = {size: _take_turns(entered, prompts, size) for size in GROUPS}
            print(
                f"{cores} cores, base, {STEPS} steps, by prompts at once: {rows[cores]}", flush=True
            )
    return rows


def _take_turns(entered, prompts, size):
    seconds = dict.fromkeys(entered, 0)
    for start in range(0, len(prompts), size):
        for name, contestant in entered.items():
            seconds[name] += contestant(prompts[start : start + size])[0]
    return {name: round(1000 * total / len(prompts), 1) for name, total in seconds.items()}
