"""Long jobs: stopping, resuming, and never destroying a file."""

import json
import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import termios
import time
from functools import partial
from pathlib import Path
from subprocess import PIPE

import pytest
from helpers import COMMAND, DATA, GIVING

JOB = ["parse", "-m", "fast", "-i", "in.txt"]


@pytest.fixture
def corpus(cli, prose):
    def write(count):
        lines = [prose[i % len(prose)] for i in range(count)]
        Path("in.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")

    write(30)
    return write


def resumes_to_the_unbroken_file(cli, name):
    cut = Path(name).stat().st_size
    cli(*JOB, "-o", name, "--resume")
    cli(*JOB, "-o", f"whole-{name}")
    return (
        0 < cut < Path(name).stat().st_size
        and Path(name).read_bytes() == Path(f"whole-{name}").read_bytes()
    )


@pytest.mark.parametrize(
    ("how", "name"), [(signal.SIGKILL, "out.csv"), (signal.SIGINT, "out.jsonl")]
)
def test_a_stopped_run_resumes(cli, corpus, how, name):
    corpus(600)
    record = Path(f".{name}.resume")
    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    command = [*COMMAND, *JOB[:-2], "-o", name]
    with subprocess.Popen(command, stdin=PIPE, stderr=PIPE, preexec_fn=listen) as run:
        # The rest of the input is held back, so the run cannot finish before it is stopped.
        for line in Path("in.txt").read_bytes().splitlines(keepends=True)[:500]:
            run.stdin.write(line), run.stdin.flush()
            if record.exists() and json.loads(record.read_text())["items"]:
                break
            time.sleep(0.05)
        run.send_signal(how)
        assert run.stderr.read().strip() == (b"" if how == signal.SIGKILL else b"Aborted!")
    with Path(name).open("ab") as file:
        file.write(b"half a lin")
    assert resumes_to_the_unbroken_file(cli, name)


@pytest.mark.parametrize("option", ["--resume", "--overwrite"])
def test_a_second_run_cannot_write_over_a_running_one(cli, corpus, option):
    first, *rest = Path("in.txt").read_bytes().splitlines(keepends=True)
    with subprocess.Popen([*COMMAND, *JOB[:-2], "-o", "out.jsonl"], stdin=PIPE) as run:
        run.stdin.write(first), run.stdin.flush()
        while not Path(".out.jsonl.lock").exists() or not Path("out.jsonl").exists():
            assert run.poll() is None
            run.stdin.write(rest.pop(0) if rest else b""), run.stdin.flush()
            time.sleep(0.1)
        assert "another run is writing" in cli(*JOB, "-o", "out.jsonl", option, status=1).stderr
        run.communicate(b"".join(rest))
    cli(*JOB, "-o", "whole.jsonl")
    assert Path("out.jsonl").read_bytes() == Path("whole.jsonl").read_bytes()
    assert not list(Path().glob(".*.lock"))


@pytest.mark.parametrize("kind", ["jsonl", "csv", "conllu", "html", "txt"])
def test_a_full_disk_loses_nothing(cli, corpus, kind):
    cli(*JOB, "-o", f"size.{kind}")
    limit = Path(f"size.{kind}").stat().st_size - 2000
    done = subprocess.run(
        [*COMMAND, *JOB, "-o", f"out.{kind}"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "--resume" in done.stderr
    assert Path(f"out.{kind}").read_bytes().endswith(b"\n")
    assert resumes_to_the_unbroken_file(cli, f"out.{kind}")


def test_a_mended_input_resumes_after_its_bad_line(cli, corpus):
    good = Path("in.txt").read_bytes()
    Path("in.txt").write_bytes(good + b"caf\xe9\n")
    assert "line 31" in cli(*JOB, "-o", "out.jsonl", status=1).stderr
    assert Path("out.jsonl").read_bytes().count(b"\n") == 30
    Path("in.txt").write_bytes(good + b"cafe\n")
    assert resumes_to_the_unbroken_file(cli, "out.jsonl")


def test_resuming_something_else_is_refused(cli, corpus):
    resume = [*JOB, "-o", "out.jsonl", "--resume"]
    cli(*resume)
    written = Path("out.jsonl").read_bytes()
    cli(*resume)
    assert "another model" in cli(*resume, "-m", "edge", status=1).stderr
    assert "another format" in cli(*resume, "-f", "csv", status=1).stderr
    assert "min_score" in cli(*resume, "--min-score", 0.5, status=1).stderr
    corpus(29)
    assert "another input" in cli(*resume, status=1).stderr
    corpus(30)
    assert Path("out.jsonl").read_bytes() == written
    for changed in written.replace(b"ferry", b"Ferry"), written + b"my note\n":
        Path("out.jsonl").write_bytes(changed)
        assert "has been changed" in cli(*resume, status=1).stderr
    Path(".out.jsonl.resume").unlink()
    assert "missing or damaged" in cli(*resume, status=1).stderr


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("csv", ["--frames", "Commerce_buy,Arrest"]),
        ("jsonl", ["-m", "fast"]),
        ("conllu", []),
    ],
)
def test_output_that_0_3_0_began_is_finished_in_its_own_way(cli, kind, options):
    shutil.unpack_archive(DATA / "jobs3.zip")
    job = ["parse", "-i", "news", *options, "-o", f"out.{kind}", "--resume"]
    begun = Path(f"out.{kind}").read_bytes()
    if kind != "csv":  # That one is by `edge`, whose weights are the same.
        assert "add --new-weights" in cli(*job, status=1).stderr
        assert Path(f"out.{kind}").read_bytes() == begun
        assert "The first 2 items" in cli(*job, "--new-weights").stderr
    cli(*job)
    ours, whole = (Path(f"{name}.{kind}").read_bytes() for name in ("out", "whole"))
    assert ours.startswith(begun)
    items = rb'(?m)^(?:\{"id": .*?,|# newdoc.*|# text.*)'
    assert ours == whole if kind == "csv" else re.findall(items, ours) == re.findall(items, whole)


def test_a_job_keeps_its_model_and_unit_when_they_are_not_repeated(cli):
    wrapped = "The council voted on Tuesday to close the old\nbridge to cars.\n"
    Path("in.txt").write_text(wrapped)
    own = "-m", "edge", "--unit", "line"
    cli("parse", "-i", "in.txt", *own, "-o", "out.jsonl")
    Path("in.txt").write_text(wrapped * 2)
    cli("parse", "-i", "in.txt", "-o", "out.jsonl", "--resume")
    assert Path("out.jsonl").read_text() == cli("parse", "-i", "in.txt", *own).stdout


def test_nothing_is_overwritten_unasked_and_the_input_never(cli, corpus):
    before = Path("in.txt").read_bytes()
    Path("out.jsonl").write_text("mine")
    assert "--overwrite" in cli(*JOB, "-o", "out.jsonl", status=1).stderr
    cli(*JOB, "--encoding", "klingon", "-o", "out.jsonl", "--overwrite", status=1)
    assert Path("out.jsonl").read_text() == "mine"
    cli(*JOB, "-o", "out.jsonl", "--overwrite")
    assert Path("out.jsonl").read_bytes().count(b"\n") == 30

    os.link("in.txt", "linked.txt")
    for options in [*JOB, "-o", "linked.txt"], ["parse", "-i", ".", "-o", "in.txt"]:
        assert "is also an input" in cli(*options, "--overwrite", status=1).stderr
    with Path("in.txt").open() as stdin:
        command = [*COMMAND, "parse", "-o", "in.txt", "--overwrite"]
        assert subprocess.run(command, stdin=stdin, stderr=PIPE).returncode == 1
    assert Path("in.txt").read_bytes() == before


def test_an_output_inside_its_input_folder_resumes(cli, corpus):
    for _ in range(2):
        cli("parse", "-m", "fast", "-i", ".", "-o", "out.jsonl", "--resume")
    assert Path("out.jsonl").read_bytes().count(b"\n") == 30


def test_a_pipe_is_answered_line_by_line_and_may_close():
    with subprocess.Popen(
        [*COMMAND, *JOB[:-2]], stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0
    ) as run:
        for number in 1, 2, 3:
            run.stdin.write(f"{GIVING}\n".encode())
            assert json.loads(run.stdout.readline())["id"] == number
        run.stdout.close()
        run.stdin.write(f"{GIVING}\n".encode())
        assert run.stderr.read() == b""


def test_a_terminal_sees_a_progress_bar(cli, corpus):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    subprocess.run([*COMMAND, *JOB, "-o", "out.jsonl"], stderr=theirs, check=True)
    shown = os.read(ours, 10_000).decode()
    os.close(ours), os.close(theirs)
    assert "100%" in shown
    assert "30 items" in shown


def test_a_mended_paragraph_resumes_whole(cli):
    text = "Hi.\n\nThe council voted on Tuesday to close the old\ncafé by the bridge for good.\n"
    Path("in.txt").write_bytes(text.encode("cp1252"))
    cli(*JOB, "-o", "out.jsonl", status=1)
    Path("in.txt").write_bytes(text.encode())
    assert resumes_to_the_unbroken_file(cli, "out.jsonl")
