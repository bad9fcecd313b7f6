"""Outputs appear whole or not at all, and nobody's file is lost."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from modules import DOUBLE, LAYER, SYNTAX_ERROR


@pytest.fixture
def expected(kiln):
    """The object of a.mlir, which is then alone in the folder."""
    kiln.write("a.mlir", DOUBLE)
    return kiln("compile", "a.mlir", "-o", "-", text=False).stdout


def test_a_failed_compile_changes_nothing(kiln, expected):
    kiln("compile", "a.mlir")
    kiln.write("bad.mlir", SYNTAX_ERROR)
    kiln("compile", "bad.mlir", "--report", "report.json", code=1)
    kiln("compile", "bad.mlir", "-o", "a.o", code=1)
    assert kiln.files() == {"a.mlir", "a.o", "a.h", "bad.mlir"}
    assert kiln.read("a.o") == expected


def test_a_reader_keeps_the_old_object(kiln, expected):
    kiln("compile", "a.mlir")
    with open(kiln.folder / "a.o", "rb") as reader:
        kiln.write("a.mlir", LAYER)
        kiln("compile", "a.mlir")
        assert reader.read() == expected != kiln.read("a.o")


def test_an_edited_output_does_not_reach_the_cache(kiln, expected):
    kiln("compile", "a.mlir")
    assert (kiln.folder / "a.o").stat().st_nlink == 1
    with open(kiln.folder / "a.o", "r+b") as output:
        output.write(b"edited")
    kiln("compile", "a.mlir")
    assert kiln.read("a.o") == expected


def test_a_header_that_kiln_did_not_write_stays(kiln, expected):
    kiln.write("a.h", "int mine;\n")
    assert "will not replace 'a.h'" in kiln("compile", "a.mlir", code=2).stderr
    assert kiln.files() == {"a.mlir", "a.h"}
    assert kiln.read("a.h") == b"int mine;\n"


@pytest.mark.parametrize(
    "flags, message",
    [
        (["-o", "./a.mlir"], "both input and output"),
        (["--report", "a.mlir"], "both input and output"),
        (["--emit", "mlir", "--output-dir", "."], "both input and output"),
        (["-o", "a.h"], "two outputs"),
        (["a.mlir"], "two outputs"),
        (["-o", "missing/a.o"], "cannot write 'missing/a.o': No such file"),
        (["-o", "."], "cannot write '.': Is a directory"),
    ],
)
def test_impossible_outputs(kiln, expected, flags, message):
    assert message in kiln("compile", "a.mlir", *flags, code=2).stderr
    assert kiln.files() == {"a.mlir"}
    assert kiln.read("a.mlir").decode() == DOUBLE


def test_a_pipe_is_written_through(kiln, expected):
    pipe = kiln.folder / "pipe.o"
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_bytes)
        kiln("compile", "a.mlir", "-o", pipe)
        assert received.result() == expected
    assert pipe.is_fifo() and kiln.files() == {"a.mlir", "pipe.o"}
    kiln("compile", "a.mlir", "-o", "/dev/null")
    assert stat.S_ISCHR(os.stat("/dev/null").st_mode)


def test_redirected_output_is_appended_to(kiln, expected):
    kiln.write("log", "before\n")
    kiln.run("sh", "-c", "kiln compile a.mlir -o /dev/stdout >> log")
    assert kiln.read("log") == b"before\n" + expected


def test_messages_for_a_closed_stream_go_nowhere(kiln, expected):
    kiln.run("sh", "-c", "kiln compile a.mlir --time-report <&- >&- 2>&-")
    assert kiln.read("a.o") == expected


def test_a_link_stays_a_link(kiln, expected):
    kiln.write("real/a.o", "old")
    (kiln.folder / "a.o").symlink_to("real/a.o")
    kiln("compile", "a.mlir")
    assert (kiln.folder / "a.o").is_symlink() and kiln.read("real/a.o") == expected


def test_a_full_disk_is_reported(kiln, expected):
    assert "No space left" in kiln("compile", "a.mlir", "-o", "/dev/full", code=2).stderr
