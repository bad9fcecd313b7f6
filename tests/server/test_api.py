"""Runs the examples of docs/api.md, and asks the reflection service as grpcurl does."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import grpc
import pytest

ROOT = Path(__file__).resolve().parents[2]
REFLECTION = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"


@pytest.fixture
def address(kiln):
    for name in ["examples", "proto"]:
        (kiln.folder / name).symlink_to(ROOT / name)
    kiln.environment["no_proxy"] = "127.0.0.1"
    command = ["kilnd", "--listen", "127.0.0.1:0", "--cache-dir", kiln.folder / "cache"]
    with subprocess.Popen(command, env=kiln.environment, stderr=subprocess.PIPE) as server:
        try:
            yield re.search(r"listening address=(\S+)", server.stderr.readline().decode())[1]
        finally:
            server.terminate()


def examples(language, address):
    text = (ROOT / "docs/api.md").read_text().replace("127.0.0.1:7400", address)
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def check_digits(kiln):
    kiln.run("cc", "-I.", "examples/digits/main.c", "digits.o", "-lm", "-o", "digits")
    assert "as expected" in kiln.run("./digits").stdout


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="Debian does not package grpcurl")
def test_grpcurl(kiln, address):
    kiln.run("bash", "-eo", "pipefail", "-c", examples("sh", address)[0])
    check_digits(kiln)


def test_python(kiln, address):
    kiln.run("bash", "-ec", examples("sh", address)[1])
    kiln.run(sys.executable, "-c", "\n".join(examples("python", address)))
    check_digits(kiln)
    assert kiln.read("streamed.o") == kiln.read("digits.o")


def test_reflection_describes_the_service(address):
    name = b"kiln.v1.CompileService"
    file_containing_symbol = bytes([4 << 3 | 2, len(name)]) + name
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        answers = channel.stream_stream(REFLECTION)(iter([file_containing_symbol]))
        assert b"CompileInlineRequest" in next(answers)
