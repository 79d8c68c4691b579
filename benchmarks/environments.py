"""Install each peer in an environment of its own, since their pins conflict."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORK = HERE / ".work"
# Each peer's Python and packages. optimum's T5 export fails on 3.14; upstream pins old releases.
PEERS = {
    "upstream": ("3.11", ["frame-semantic-transformer==1.1.0", "setuptools<81"]),
    "ctranslate2": ("3.14", ["ctranslate2", "torch", "transformers<5", "sentencepiece"]),
    "optimum": ("3.11", ["optimum-onnx[onnxruntime]"]),
}


def python_of(peer):
    version, packages = PEERS[peer]
    python = WORK / f"env-{peer}-{version}" / "bin" / "python"
    ready, uv = python.with_name("ready"), [sys.executable, "-m", "uv", "-q"]
    if not ready.exists():
        subprocess.run([*uv, "venv", "--clear", "-p", version, python.parents[1]], check=True)
        subprocess.run([*uv, "pip", "install", "-p", python, *packages], check=True)
        ready.touch()
    return python
