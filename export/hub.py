"""Download a checkpoint from the Hugging Face hub."""

from pathlib import Path

from huggingface_hub import constants, snapshot_download
from huggingface_hub.errors import HFValidationError

from fst_onnx.errors import ModelError
from fst_onnx.models.catalog import ModelSource

# The client reads its variable once, as it is imported, which the host program may have done.
constants.HF_HUB_DISABLE_TELEMETRY = True


def download(source: ModelSource) -> Path:
    name, revision = source.name, source.revision
    wanted = ["*.json", "*.json.gz", "*.model", "vocab.txt", "merges.txt", "model*.safetensors"]
    try:
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=wanted))
        if not any(folder.glob("*.safetensors")):
            snapshot_download(name, revision=revision, allow_patterns="pytorch_model*.bin")
    except HFValidationError:
        raise ModelError(f"no checkpoint folder {name}") from None
    except OSError as error:
        pinned = f" --revision {revision}" if revision else ""
        raise ModelError(
            f"{source} is not a folder, and could not be downloaded from huggingface.co "
            f"({type(error).__name__}). Check the name and the network or, on a machine that is "
            f"online, run `fst-onnx export {name}{pinned} -o FOLDER`, copy FOLDER here, and "
            "give it as the model"
        ) from error
    return folder
