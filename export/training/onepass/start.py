"""Make the encode-once model that a run starts from: give it heads, or cut it down."""

from dataclasses import replace
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import BertModel

from fst_onnx._util.sampling import spread
from fst_onnx.datasets.annotations import Annotated
from fst_onnx.errors import InputError
from fst_onnx.lexicon.inventory import Inventory

from ...checkpoints import Loaded
from ...onepass.model import ElementHead, HeadShape, OnePassModel
from ...vocabulary import plain_tokenizer
from ..examples import on_device, padded, to_examples
from .batch import Batch, Batcher
from .carrying import carry_over
from .losses import Reading

_DESCRIPTION_PIECES = 40
_SAMPLE = 600  # Sentences on which a model's states are observed.
_SAMPLE_PIECES = 900
_LAYER_BATCHES = 3  # Choosing layers encodes the sample once for each layer, for each one dropped.
_RIDGE = 0.05
_READERS = "frames", "kinds", "trigger_words", "elements.word", "elements.trigger"


class Sizes(NamedTuple):
    """The encoder's layers and feed-forward width, and the element head's width, if they change."""

    layers: int | None = None
    inner: int | None = None
    head: int | None = None


@torch.no_grad()
def starting_model(
    own: Loaded,
    inventory: Inventory,
    sizes: Sizes,
    donor: Loaded | None,
    sentences: list[Annotated],
) -> OnePassModel:
    """`donor` lends its heads. The model's states are observed on some of the `sentences`."""
    lexicon, bare = inventory.lexicon, isinstance(own.model, BertModel)
    encoder = own.model if bare else own.model.encoder
    config = encoder.config
    for name, asked, most in (
        ("layers", sizes.layers, config.num_hidden_layers),
        ("inner", sizes.inner, config.intermediate_size),
    ):
        if asked and asked > most:
            raise InputError(f"--{name} can only shrink the encoder, which has {most}")
    head = HeadShape.of(sizes.head) if sizes.head else None
    if bare and sizes.layers:
        # A pretrained encoder's last layers serve its own task more than this one.
        _keep_layers(encoder, list(encoder.encoder.layer[: sizes.layers]))
    if donor:
        model = OnePassModel(encoder, lexicon, donor.model.elements.shape)
    elif bare or lexicon.frames != own.inventory().lexicon.frames:
        known = None if bare else own.inventory().lexicon
        kept = known if known and known.frames.keys() & lexicon.frames.keys() else None
        shape = own.model.elements.shape if kept else head or HeadShape.beside(encoder)
        model = OnePassModel(encoder, lexicon, shape)
        _describe_frames(replace(own, model=model.to(encoder.device)), inventory)
        if kept:
            carry_over(model, lexicon, own.model, kept)
    else:
        model = own.model
    model.to(encoder.device).eval()
    if not (donor or sizes.inner or sizes.head or (sizes.layers and not bare)):
        return model

    drawn = Random(0).sample(sentences, min(_SAMPLE, len(sentences)))
    batcher = Batcher([one.tokenizer for one in (own, donor) if one], lexicon, _SAMPLE_PIECES)
    sample = on_device(batcher(to_examples(drawn, lexicon)), model)
    if not sample:
        raise InputError("the training sentences hold none of the inventory's frames")
    if donor:
        _adopt_heads(model, donor.model.eval(), sample)
    if sizes.layers:
        _drop_layers(model, sizes.layers, spread(sample, _LAYER_BATCHES))
    if sizes.inner:
        _narrow_layers(model, sizes.inner, sample)
    if head and head != model.elements.shape:
        resized = ElementHead(config.hidden_size, lexicon, head).to(encoder.device)
        _inherit(resized, model.elements, _states(model, sample))
        model.elements = resized
    return model


def _describe_frames(own: Loaded, inventory: Inventory) -> None:
    """Start each frame as its description's vector."""
    texts = [
        f"{f.name} {' '.join(u.split('.')[0] for u in f.lexical_units[:8])}: "
        f"{inventory.definitions.get(f.name, '')}".replace("_", " ")
        for f in inventory.lexicon.frames.values()
    ]
    encoded = map(plain_tokenizer(own.tokenizer).encode, texts)
    cut = padded([pieces[:_DESCRIPTION_PIECES] for pieces in encoded], -1)
    means = []
    for pieces in on_device(cut, own.model).split(64):
        mask = pieces >= 0
        states = own.model.encoder(pieces * mask, mask).last_hidden_state
        means.append((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
    vectors = torch.cat(means)
    own.model.frames.weight.copy_(functional.normalize(vectors - vectors.mean(0)))


def _adopt_heads(model: OnePassModel, donor: OnePassModel, sample: list[Batch]) -> None:
    """Copy the donor's heads, behind the linear map that best turns our states into its own."""
    ours, theirs = _states(model, sample), _states(donor, sample, cut=1)
    matrix, shift = _fit(ours, theirs)
    weights = {
        name: values
        for name, values in donor.state_dict().items()
        if not name.startswith(("encoder.", "flags_in."))
    }
    # `frame_words` is as wide as the states, so it is folded into the layer after it.
    frames = weights["frames.weight"]
    weights["frames.bias"] = weights["frames.bias"] + frames @ weights.pop("frame_words.bias")
    weights["frames.weight"] = frames + frames @ weights.pop("frame_words.weight")
    for name in _READERS:
        weights[f"{name}.bias"] = weights[f"{name}.bias"] + weights[f"{name}.weight"] @ shift
        weights[f"{name}.weight"] = weights[f"{name}.weight"] @ matrix
    model.load_state_dict(weights, strict=False)
    for parameter in model.frame_words.parameters():
        parameter.zero_()


def _drop_layers(model: OnePassModel, count: int, sample: list[Batch]) -> None:
    """One at a time, drop the layer whose absence changes the states least."""
    layers, whole = list(model.encoder.encoder.layer), _states(model, sample)

    def harm(dropped: nn.Module) -> float:
        _keep_layers(model.encoder, [layer for layer in layers if layer is not dropped])
        return float(functional.mse_loss(_states(model, sample), whole))

    while len(layers) > count:
        layers.remove(min(layers, key=harm))
    _keep_layers(model.encoder, layers)


def _keep_layers(encoder: BertModel, layers: list[nn.Module]) -> None:
    encoder.encoder.layer = nn.ModuleList(layers)
    encoder.config.num_hidden_layers = len(layers)


def _narrow_layers(model: OnePassModel, inner: int, sample: list[Batch]) -> None:
    """Keep each feed-forward block's strongest neurons, and refit them to do the work of all."""
    seen: list[Tensor] = []
    for layer in model.encoder.encoder.layer:
        up, down = layer.intermediate.dense, layer.output.dense
        with down.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
            _states(model, sample)
        neurons = torch.cat([seen.pop(0)[batch.cuts[0].pieces >= 0] for batch in sample])
        kept = (neurons.std(0) * down.weight.norm(dim=0)).topk(inner).indices
        own = down.weight[:, kept]
        matrix, shift = _fit(neurons[:, kept], down(neurons) - neurons[:, kept] @ own.T)
        down.weight, down.bias = nn.Parameter((own + matrix).contiguous()), nn.Parameter(shift)
        up.weight, up.bias = nn.Parameter(up.weight[kept]), nn.Parameter(up.bias[kept])
    model.encoder.config.intermediate_size = inner


def _inherit(new: ElementHead, old: ElementHead, states: Tensor) -> None:
    """Give a head of another width the main directions of the old one's inputs and tables."""
    roles = (old.by_name(old.role_names) + old.by_role(old.role_numbers))[old.role_names > 0]
    for_roles = _main_directions(roles, new.by_role.embedding_dim)
    inputs = torch.cat([old.word(states), old.trigger(states)])
    for_words = _main_directions(inputs, new.shape.width)
    new.by_name.weight.copy_(old.by_name.weight @ for_roles)
    new.by_role.weight.copy_(old.by_role.weight @ for_roles)
    new.by_frame.weight.copy_(old.by_frame.weight @ for_words)
    new.by_length.copy_(old.by_length)
    for ours, theirs in (new.word, old.word), (new.trigger, old.trigger):
        ours.weight.copy_(for_words.T @ theirs.weight)
        ours.bias.copy_(theirs.bias @ for_words)


def _main_directions(rows: Tensor, count: int) -> Tensor:
    """`count` columns: the directions in which the rows reach furthest, and then zeros."""
    directions = torch.linalg.svd(rows.T @ rows)[0]
    return functional.pad(directions, (0, count - len(directions)))


def _fit(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """The weights and bias of the linear layer that comes nearest to turning `x` into `y`."""
    centred = x - x.mean(0)
    spread = centred.T @ centred
    spread.diagonal().add_(_RIDGE * spread.diagonal().mean() + 1e-6)
    matrix = torch.linalg.solve(spread, centred.T @ y).T
    return matrix, y.mean(0) - matrix @ x.mean(0)


def _states(model: OnePassModel, sample: list[Batch], cut: int = 0) -> Tensor:
    return torch.cat([Reading(model, b, b.cuts[cut]).states[b.real] for b in sample])
