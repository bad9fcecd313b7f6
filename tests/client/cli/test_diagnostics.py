"""Messages and exit codes for bad programs and bad usage."""

import json
import shlex

import pytest
from modules import DOUBLE, SYNTAX_ERROR, VERIFIER_ERROR, norm_and_matmul


@pytest.mark.parametrize("start, line_end", [("", "\n"), ("\ufeff", "\r\n")])
def test_a_syntax_error_is_drawn_like_clang_s(kiln, start, line_end):
    kiln.write("a.mlir", start + SYNTAX_ERROR.replace("\n", line_end))
    assert kiln("compile", "a.mlir", code=1, text=False).stderr.decode() == (
        "a.mlir:2:21: error: expected ','\n"
        "    2 |   %y = arith.addf %x %x : tensor<2x3xf32>\n"
        "      |                     ^\n"
    )


@pytest.mark.parametrize(
    "content, message",
    [
        (VERIFIER_ERROR, "a.mlir:3:3: error: type of return operand 0"),
        ("", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "neither MLIR text nor bytecode"),
        ("import torch\n", "a.mlir:1:1: error:"),
        (DOUBLE.encode("utf-16"), "UTF-16"),
        (norm_and_matmul(), "--zero-fill-elided"),
    ],
    ids=["verifier", "empty", "binary", "python", "utf-16", "elided"],
)
def test_a_bad_module_is_rejected_and_the_next_is_served(kiln, content, message):
    kiln.write("a.mlir", content)
    done = kiln("compile", "a.mlir", code=1)
    assert message in done.stderr and done.stdout == ""
    assert kiln.files() == {"a.mlir"}
    kiln("compile", "-", "--no-cache", input=DOUBLE)


def test_the_caret_counts_columns_not_bytes(kiln):
    kiln.write("a.mlir", '\tfunc.func @"é漢"(?)\n')
    _, source, caret = kiln("compile", "a.mlir", code=1).stderr.splitlines()[:3]
    assert caret.index("^") == source.index("?") + 1  # One of the letters is two columns wide.


def test_source_cannot_steer_or_flood_the_terminal(kiln):
    kiln.write("a.mlir", " " * 100_000 + "? // \x1b[2J" + "x" * 100_000)
    text = kiln("compile", "a.mlir", code=1).stderr
    assert "<1B>[2J" in text and "\x1b" not in text and len(text) < 1000


def test_a_file_that_a_location_names_is_not_shown(kiln):
    kiln.write("secret.txt", "the secret\n")
    kiln.write("a.mlir", VERIFIER_ERROR.replace("f32>\n}", 'f32> loc("secret.txt":1:1)\n}'))
    text = kiln("compile", "a.mlir", code=1).stderr
    assert "error: type of return operand 0" in text and "the secret" not in text


def test_json(kiln):
    kiln.write("a.mlir", SYNTAX_ERROR)
    assert json.loads(kiln("compile", "a.mlir", "--diagnostics", "json", code=1).stderr) == {
        "severity": "error",
        "file": "a.mlir",
        "line": 2,
        "column": 21,
        "message": "expected ','",
        "notes": [],
    }
    text = kiln("compile", "b.mlir", "--diagnostics", "json", code=2).stderr
    assert json.loads(text)["message"].startswith("cannot read 'b.mlir'")


@pytest.mark.parametrize(
    "words, message",
    [
        ("", "see 'kiln --help'"),
        ("complie a.mlir", "there is no command 'complie'"),
        ("compile", "FILE is required"),
        ("compile b.mlir", "cannot read 'b.mlir': No such file"),
        ("compile .", "Is a directory"),
        ("compile a.mlir --colour", "--colour"),
        ("compile a.mlir --emit exe", "expected obj|so|asm|llvm|mlir, found 'exe'"),
        ("compile a.mlir --stack-limit -1", "--stack-limit"),
        ("compile a.mlir --stack-limit lots", "--stack-limit"),
        ("compile a.mlir --cpu ''", "--cpu: the value is empty"),
        ("compile a.mlir -o ''", "-o: the value is empty"),
        ("compile a.mlir --cpu hasswell", "haswell"),
        ("compile a.mlir --features +avx22", "avx2"),
        ("compile a.mlir --prefix a-b", "a-b"),
        ("compile a.mlir b.mlir -o a.o", "--output-dir"),
        ("run a.mlir --threads 0", "--threads"),
    ],
)
def test_wrong_usage(kiln, words, message):
    kiln.write("a.mlir", DOUBLE)
    text = kiln(*shlex.split(words), code=2).stderr
    assert text.startswith("kiln: error: ") and message in text
    assert kiln.files() == {"a.mlir"}


def test_a_server_that_is_down(kiln):
    kiln.write("a.mlir", DOUBLE)
    down = {"KILN_SERVER": f"unix:{kiln.folder}/none"}
    assert "/none" in kiln("compile", "a.mlir", env=down, code=3).stderr
    assert kiln.files() == {"a.mlir"}
    assert "warning:" in kiln("compile", "a.mlir", "--fallback", "local", env=down).stderr
    assert kiln.files() == {"a.mlir", "a.o", "a.h"}
