"""The choices of a training run, which its folder remembers."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from fst_onnx._util.staging import staged
from fst_onnx.errors import InputError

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

    @classmethod
    def of(cls, *, framenet: bool | None = None, **choices: Any) -> Self:
        """By default FrameNet is trained on, unless other data or other frames are given."""
        if framenet is None:
            framenet = not choices.get("train") and choices.get("inventory") in (None, "framenet")
        return cls(framenet=framenet, **choices)

    def save(self, folder: Path) -> None:
        with staged(folder / RECIPE_FILE) as partial:
            partial.write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")

    def check_folder(self, folder: Path) -> None:
        """Raise InputError unless `folder` is empty, or holds a run of this recipe."""
        if not (folder / RECIPE_FILE).exists():
            if any(not path.name.startswith(".") for path in folder.iterdir()):
                raise InputError(
                    f"{folder} is not empty, and holds no run to resume; give a new folder"
                )
            return
        stored = json.loads((folder / RECIPE_FILE).read_bytes())
        if teacher := stored.pop("teacher", None):  # As releases before 0.3.0 wrote it.
            stored["teachers"] = [teacher]
        earlier, now = json.loads(json.dumps([asdict(Recipe("")) | stored, asdict(self)]))
        for name, value in now.items():
            if earlier[name] != value:
                raise InputError(f"{folder} holds a run with {name} = {earlier[name]!r}")
        if any(folder.glob("*.safetensors")) and not (folder / STATE_FILE).exists():
            raise InputError(f"{folder} has lost {STATE_FILE}; train --from it into a new folder")

    @property
    def sizes(self) -> Sizes:
        return Sizes(self.layers, self.inner, self.head)
