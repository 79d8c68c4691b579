"""Keep what an encode-once model knows when frames are added to its inventory, or taken away."""

from collections.abc import Hashable

from fst_onnx.lexicon.frames import Lexicon

from ...onepass.model import OnePassModel


def carry_over(new: OnePassModel, ours: Lexicon, old: OnePassModel, theirs: Lexicon) -> None:
    """Copy every weight. In tables of frames and roles, rows are matched by name."""
    weights, start = old.state_dict(), new.state_dict()
    for (names, rows), (_, known) in zip(_rows(ours), _rows(theirs), strict=True):
        numbers = {key: number for number, key in enumerate(known)}
        shared = [number for number, key in enumerate(rows) if key in numbers]
        for name in names:
            table = start[name].clone()
            if name == "frames.bias":
                table.fill_(weights[name].min())
            elif name == "frames.weight":  # At full size, a new row would outshout trained ones.
                table *= 0.1
            table[shared] = weights[name][[numbers[rows[number]] for number in shared]]
            weights[name] = table
    new.load_state_dict(weights)
    new.calibration = old.calibration


def _rows(lexicon: Lexicon) -> list[tuple[list[str], list[Hashable]]]:
    """Each group of tables, with what its rows stand for. A role table's first row is padding."""
    frames = lexicon.frames.values()
    roles = [(frame.name, role) for frame in frames for role in frame.elements]
    by_frame = ["frames.weight", "frames.bias", "exemplar_frames", "elements.by_frame.weight"]
    return [
        (by_frame, list(lexicon.frames)),
        (["elements.by_name.weight"], [None, *sorted({role for _, role in roles})]),
        (["elements.by_role.weight"], [None, *roles]),
    ]
