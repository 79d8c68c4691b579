"""The choices of a training run, which its folder remembers."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from fst_onnx._util.staging import staged
from fst_onnx.errors import InputError
from fst_onnx.lexicon.framenet import has_framenet
from fst_onnx.lexicon.frames import Lexicon

from .loop import STATE_FILE
from .onepass.start import Sizes

RECIPE_FILE = "recipe.json"


@dataclass(frozen=True)
class Recipe:
    """The choices that must stay the same when a run is resumed."""

    start: str
    train: Sequence[str] = ()
    dev: str | None = None
    inventory: str | None = None
    framenet: bool | None = True
    """None leaves it to `decided`."""
    exemplars: bool = True
    propbank: bool = False
    conll: Sequence[str] = ()
    teachers: Sequence[str] = ()
    layers: int | None = None
    inner: int | None = None
    head: int | None = None
    heads_from: str | None = None
    freeze: int = 0
    add_frames: str | None = None
    seed: int = 0

    def decided(self, lexicon: Lexicon) -> Self:
        """By default a model of FrameNet's frames trains on FrameNet, so as not to forget it."""
        return replace(self, framenet=has_framenet(lexicon)) if self.framenet is None else self

    def save(self, folder: Path) -> None:
        with staged(folder / RECIPE_FILE) as partial:
            partial.write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")

    def check_folder(self, folder: Path) -> Self:
        """This recipe, with what it leaves open taken from the run that `folder` holds, if any.

        Raises:
            InputError: The folder holds something else.
        """
        if not (folder / RECIPE_FILE).exists():
            if any(not path.name.startswith(".") for path in folder.iterdir()):
                raise InputError(
                    f"{folder} is not empty, and holds no run to resume; give a new folder"
                )
            return self
        stored = json.loads((folder / RECIPE_FILE).read_bytes())
        if teacher := stored.pop("teacher", None):  # As releases before 0.3.0 wrote it.
            stored["teachers"] = [teacher]
        own = replace(self, framenet=stored["framenet"]) if self.framenet is None else self
        earlier, now = json.loads(json.dumps([asdict(Recipe("")) | stored, asdict(own)]))
        for name, value in now.items():
            if earlier[name] != value:
                raise InputError(f"{folder} holds a run with {name} = {earlier[name]!r}")
        if any(folder.glob("*.safetensors")) and not (folder / STATE_FILE).exists():
            raise InputError(f"{folder} has lost {STATE_FILE}; train --from it into a new folder")
        return own

    @property
    def sizes(self) -> Sizes:
        return Sizes(self.layers, self.inner, self.head)
