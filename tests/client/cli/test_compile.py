"""What `kiln compile` makes, and of which inputs."""

import json
import re

import numpy as np
import pytest
from modules import DOUBLE, LAYER, SYNTAX_ERROR, WEIGHTS, norm_and_matmul

MAIN = """\
#include "model.h"
#include <stdio.h>
int main(void) {
  float x[6] = {1, 2, 3, 4, 5, 6}, y[6];
  int status = model_forward(NULL, x, y);
  printf("%d %g %g", status, y[0], y[5]);
}
"""
HASWELL = ["--cpu", "haswell", "--features", "+avx,+avx2,+fma", "--stack-limit", "140000"]


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
@pytest.mark.parametrize("emit, output", [("obj", "./model.o"), ("so", "./model.so")])
def test_output_links_into_c(kiln, compiler, emit, output):
    kiln.write("source/model.mlir", DOUBLE)
    kiln.write("main.c", MAIN)
    done = kiln("compile", "source/model.mlir", "--emit", emit)
    assert done.stdout == done.stderr == ""
    assert kiln.files() == {"source", "main.c", "model.h", output[2:]}
    kiln.run(compiler, "-Wall", "-Werror", "main.c", output, "-lm")
    assert kiln.run("./a.out", env={"LD_LIBRARY_PATH": "."}).stdout == "0 2 12"


def test_haswell_gets_fma_on_ymm_and_nothing_newer(kiln):
    kiln.write("a.mlir", norm_and_matmul())
    kiln("compile", "a.mlir", *HASWELL, "--zero-fill-elided")
    listing = kiln.run("objdump", "--disassemble", "--wide", "a.o").stdout
    assert re.search(r"vfmadd\d+ps .*%ymm", listing)
    # Every AVX-512 instruction starts with this byte.
    assert not re.search(r"^ *\w+:\t62 ", listing, re.MULTILINE)


@pytest.mark.parametrize("flags", [HASWELL, ["-O0"], ["--cpu", "x86-64-v2,haswell,znver4"]])
def test_values_match_numpy(kiln, flags):
    x = np.random.default_rng(1).standard_normal((24, 64)).astype(np.float32)
    np.save(kiln.folder / "x.npy", x)
    kiln.write("a.mlir", LAYER)
    kiln("run", "a.mlir", *flags, "--input", "x.npy", "--output", "y.npy")
    expected = x / np.linalg.norm(x.astype(np.float64), axis=1, keepdims=True) @ WEIGHTS
    np.testing.assert_allclose(np.load(kiln.folder / "y.npy"), expected, atol=1e-5)


@pytest.mark.parametrize(
    "flags, text",
    [
        (["--emit", "asm"], "model_forward:"),
        (["--emit", "llvm"], "@model_forward("),
        (["--stop-after", "import"], "linalg.generic"),
    ],
)
def test_text_goes_to_standard_output(kiln, flags, text):
    kiln.write("model.mlir", DOUBLE)
    assert text in kiln("compile", "model.mlir", *flags).stdout
    assert kiln.files() == {"model.mlir"}


@pytest.mark.parametrize(
    "name, flags, symbol",
    [
        ("my model.v2.mlir", [], "my_model_v2_forward"),
        ("3d.mlir", [], "_3d_forward"),
        ("a.mlir", ["--prefix", "net_"], "net_forward"),
        ("a.mlir", ["--prefix", ""], "forward"),
        ("-", [], "stdin_forward"),
    ],
)
def test_prefix(kiln, name, flags, symbol):
    kiln.write(name, DOUBLE)
    kiln("compile", name, *flags, "-o", "out.o", input=DOUBLE)
    assert f" T {symbol}\n" in kiln.run("nm", "out.o").stdout


@pytest.mark.parametrize(
    "name, text",
    [
        ("crlf.mlir", DOUBLE.replace("\n", "\r\n")),
        ("bom.mlir", "\ufeff" + DOUBLE),
        ("unended.mlir", DOUBLE.rstrip()),
        ("dossier été/mon modèle.mlir", DOUBLE),
    ],
)
def test_untidy_modules_compile_like_clean_ones(kiln, name, text):
    kiln.write("clean.mlir", DOUBLE)
    untidy = kiln.write(name, text)
    kiln("compile", "clean.mlir", "--prefix", "m_")
    kiln("compile", name, "--prefix", "m_", "-o", untidy.with_suffix(".o"))
    assert untidy.with_suffix(".o").read_bytes() == kiln.read("clean.o")
    assert untidy.with_suffix(".h").read_bytes() == kiln.read("clean.h")


def test_many_modules_from_a_response_file(kiln):
    for name in "a", "b c":
        kiln.write(f"{name}.mlir", DOUBLE)
    kiln.write("bad.mlir", SYNTAX_ERROR)
    kiln.write("words", '\ufeffbad.mlir a.mlir\r\n"b c.mlir" --output-dir out\r\n')
    assert kiln("compile", "@words", code=1).stderr.startswith("bad.mlir:2:")
    made = {path.name for path in (kiln.folder / "out").iterdir()}
    assert made == {"a.o", "a.h", "b c.o", "b c.h"}


def test_report_trace_and_times(kiln):
    kiln.write("a.mlir", DOUBLE)
    flags = ["--report", "report.json", "--trace", "trace.json", "--time-report", "--no-cache"]
    times = kiln("compile", "a.mlir", *flags).stderr
    assert json.loads(kiln.read("report.json"))["entries"][0]["symbol"] == "a_forward"
    events = json.loads(kiln.read("trace.json"))["traceEvents"]
    phases = [event["name"] for event in events if event["cat"] == "phase"]
    assert "import" in phases and all(phase in times for phase in phases)
