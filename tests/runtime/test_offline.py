"""Nothing leaves the machine, and parsing needs nothing but the wheel."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import missing, records, run_python

PARSE = """
import os, sys

def watch(event, arguments):
    assert not event.startswith("socket.") or event == "socket.gethostname", event
    assert event != "open" or "nltk_data" not in str(arguments[0])

sys.addaudithook(watch)
from fst_onnx.cli import main
main(["parse", "-m", sys.argv[1], "Jaclyn gave the box to Mark."], standalone_mode=False)
assert not {"torch", "transformers", "optimum", "nltk", "huggingface_hub"} & set(sys.modules)
"""
HOST = """
import os, subprocess, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # So that the host of this test sends nothing either.
import onnxruntime
del os.environ["ORT_DISABLE_TELEMETRY"]
stop = onnxruntime.disable_telemetry_events
onnxruntime.disable_telemetry_events = lambda: print("stopped", flush=True) or stop()
import fst_onnx
child = "import os; print(*(os.environ[f'{n}_DISABLE_TELEMETRY'] for n in ('ORT', 'HF_HUB')))"
subprocess.run([sys.executable, "-c", child], check=True)
"""


@pytest.fixture
def home(tmp_path):
    """The environment of a new user. ONNX Runtime keeps quiet where it sees a variable like CI."""
    (tmp_path / "home").mkdir()
    return {"HOME": str(tmp_path / "home"), "PATH": os.environ["PATH"]}


@pytest.mark.parametrize("model", ["edge", "fast"])
def test_parsing_opens_no_socket_and_writes_no_device_id(model, home):
    # Python's audit hook does not see the sockets of a native library, and strace does.
    strace = shutil.which("strace") or missing("strace")
    traced = [strace, "-f", "-qq", "-e", "trace=socket,connect", "-e", "signal=none", "-o", "calls"]
    command = [*traced, sys.executable, "-c", PARSE, model]
    done = subprocess.run(command, env=home, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert records(done.stdout)[0]["frames"][0]["name"] == "Giving"
    assert Path("calls").read_text() == ""
    assert list(Path("home").iterdir()) == []


def test_a_host_that_imported_onnxruntime_first_and_its_children(home):
    assert run_python(HOST, env=home).split() == ["stopped", "1", "1"]
