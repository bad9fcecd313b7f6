"""Help, completion and colour."""

import os
import re

import pytest
from conftest import ROOT
from modules import SYNTAX_ERROR


def test_the_manual_has_every_command_and_flag(kiln):
    manual = (ROOT / "docs/cli.md").read_text()
    overview = kiln("--help").stdout
    commands = re.findall(r"^  (\w+)  ", overview, re.MULTILINE)
    assert "compile" in commands and "Examples:" in overview
    for command in commands:
        assert f"kiln {command}" in manual
        assert kiln("help", command).stdout == kiln(command, "--help").stdout
        for flag in set(re.findall(r"--[a-z-]+", kiln(command, "--help").stdout)):
            assert re.search(f"{flag}(?![a-z-])", manual), flag


def test_targets(kiln):
    rows = [line.split() for line in kiln("targets").stdout.splitlines()]
    assert ["haswell", "x86_64-unknown-linux-gnu", "256"] in [row[:3] for row in rows]


@pytest.mark.parametrize(
    "typed, offers",
    [
        ("kiln comp", "compile completion"),
        ("kiln compile --st", "--stack-limit --stop-after"),
        ("kiln compile a.mlir --emit l", "llvm"),
        ("kiln run --cpu hasw", "haswell"),
        ("kiln cache c", "clear"),
        ("kiln compile a", ""),
    ],
)
def test_completion(kiln, typed, offers):
    script = f"""source <(kiln completion bash)
        COMP_WORDS=({typed}) COMP_CWORD={typed.count(" ")}
        _kiln; echo "${{COMPREPLY[@]}}" """
    assert sorted(kiln.run("bash", "-c", script).stdout.split()) == offers.split()


@pytest.mark.parametrize(
    "environment, coloured",
    [({}, True), ({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)],
)
def test_colour(kiln, environment, coloured):
    kiln.write("a.mlir", SYNTAX_ERROR)
    screen, terminal = os.openpty()
    client = kiln.start("compile", "a.mlir", stderr=terminal, env={"TERM": "xterm"} | environment)
    os.close(terminal)
    shown = b""
    while b"^" not in shown:
        shown += os.read(screen, 4096)
    assert client.wait() == 1 and (b"\x1b[1;31merror:" in shown) == coloured
    os.close(screen)
