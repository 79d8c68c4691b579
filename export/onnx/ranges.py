"""Find the products whose inputs keep to a known range, and so need no scale for each row."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import torch
from torch import Tensor, nn

type Ranges = dict[str, tuple[float, float]]
"""The lowest and highest input of linear layers, by the name of their weights."""

# How much wider than a typical row a range may be. A few tokens' outliers can make it far wider,
# and would leave the other rows with a handful of levels.
_WIDEST = 4.0
_MARGIN = 1.1


@contextmanager
def watch(model: nn.Module) -> Iterator[Ranges]:
    """Note what reaches each linear layer of `model`. The ranges are there once the block ends."""
    seen: dict[str, list[Tensor]] = defaultdict(list)

    def note(name: str, layer: nn.Module, inputs: tuple[Tensor]) -> None:
        seen[name].append(torch.stack(inputs[0].flatten(0, -2).aminmax(dim=1)))

    ranges: Ranges = {}
    with ExitStack() as hooks:
        for name, layer in model.named_modules():
            if isinstance(layer, nn.Linear):
                hooks.enter_context(layer.register_forward_pre_hook(partial(note, name)))
        yield ranges
    for name, parts in seen.items():
        lows, highs = torch.cat(parts, 1)
        low, high = min(float(lows.min()), 0.0), max(float(highs.max()), 0.0)
        if 0 < high - low <= _WIDEST * float((highs - lows).median()):
            ranges[f"model.{name}.weight"] = low * _MARGIN, high * _MARGIN
