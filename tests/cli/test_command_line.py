"""What all commands share, and the small ones: demo, config and inspect."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import nd64 as nd
from nd64 import cli

MODULE = [sys.executable, "-m", "nd64"]


def test_help_lists_the_commands(run):
    for result in (run("--help"), run(status=2)):
        assert all(name in result.stdout for name in ("demo", "gram", "inspect", "convert", "check", "config"))


def test_errors_are_one_line(refusal):
    Path("empty\n.npy").touch()
    assert refusal("inspect", "missing.npy") == "nd64: missing.npy: No such file or directory"
    assert refusal("inspect", "empty\n.npy") == r"nd64: empty\n.npy: the file is empty"
    assert "nd64 convert --help" in refusal("convert", "only-one", status=2)
    assert "invalid choice" in refusal("transmogrify", status=2)


def test_ctrl_c_is_clean(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with subprocess.Popen([*MODULE, "convert", pipe, tmp_path / "x.npz"], stderr=subprocess.PIPE) as process:
        # Opening a pipe waits for its reader, so the command is running by then.
        with pipe.open("wb"):
            process.send_signal(signal.SIGINT)
        assert process.communicate()[1] == b"nd64: interrupted\n"
    assert process.returncode == 130
    assert os.listdir(tmp_path) == ["pipe"]


def test_a_reader_that_leaves_early_is_no_error(corpus):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*MODULE, "inspect", corpus / "numpy/names.npz"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("terminal", "flags", "expected"), [(True, [], True), (True, ["--no-progress"], False), (False, [], False)]
)
def test_progress_is_on_for_a_terminal(run, monkeypatch, terminal, flags, expected):
    settings = []
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(cli, "config", lambda **options: settings.append(options) or nd.config(**options))
    run("config", *flags)
    assert settings == [{"progress": expected}]


def test_config(run):
    assert "threads" in run("config").stdout.lower()


@pytest.mark.parametrize("limit", [1 << 30, 16 << 20])
def test_demo(run, limit):
    with nd.config(memory_limit=limit):
        output = run("demo", "--length", 5_000_000).stdout
    rows = {line.split()[0]: line.split()[1:] for line in output.splitlines()}
    assert rows["exact"][0] == rows["nd64"][0] == "5000000"
    assert "NumPy" in rows
    assert ("broadcast" in output) == (limit < 20_000_000)


@pytest.mark.large
def test_the_full_demo(run):
    assert ["nd64", "2147483648"] in [line.split()[:2] for line in run("demo").stdout.splitlines()]


def test_inspect(run, corpus):
    lines = run("inspect", corpus / "mxnet/big_endian/full_sparse.params").stdout.splitlines()
    assert lines[0].endswith("mxnet v2, big-endian, a dict of 2 tensors, 48 bytes")
    assert lines[2].split() == ["csr", "float32", "(2,", "3)", "24", "bytes", "csr"]
    assert "uninitialised" in run("inspect", corpus / "mxnet/0.9.5/none_record.nd").stdout
    assert "unsupported" in run("inspect", corpus / "onnx/int4.onnx").stdout


def test_names_cannot_command_the_terminal(run):
    name = "权重\x1b[2J\n\x9b\u202e"
    nd.save("x.safetensors", {name: np.ones(2)}, metadata={"\x07": "\x1b]0;title"})
    text, as_json = run("inspect", "x.safetensors").stdout, run("inspect", "x.safetensors", "--json").stdout
    assert r"权重\x1b[2J\n\x9b\u202e" in text
    assert (text + as_json).replace("\n", "").isprintable()
    tensor = json.loads(as_json)["tensors"][0]
    assert (tensor["name"], tensor["dtype"], tensor["shape"]) == (name, "float64", [2])
