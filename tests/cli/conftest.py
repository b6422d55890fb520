import subprocess
from pathlib import Path

import pytest

from nd64.cli import main


@pytest.fixture
def corpus():
    return Path(__file__).parents[1] / "data" / "corpus"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in this process, in an empty folder, and check its status."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, status=0):
        try:
            returned = main(list(map(str, arguments)))
        except SystemExit as stop:
            returned = stop.code
        result = subprocess.CompletedProcess(arguments, returned, *capsys.readouterr())
        assert result.returncode == status, result
        return result

    return run_command


@pytest.fixture
def refusal(run):
    """Run a command that must fail with one line, and give that line."""

    def run_refused(*arguments, status=1):
        (line,) = run(*arguments, status=status).stderr.splitlines()
        assert line.startswith("nd64: ")
        return line

    return run_refused
