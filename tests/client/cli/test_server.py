"""The private server, through parallel builds, faults and interruptions."""

import contextlib
import os
import select
import signal
import subprocess
from pathlib import Path

import pytest
from modules import DOUBLE, LAYER


@pytest.fixture
def workers(lone_kiln):
    """The workers' process IDs. They are stopped, so that a compile of a.mlir hangs."""
    lone_kiln.write("a.mlir", LAYER)
    lone_kiln("compile", "-", "-o", "/dev/null", input=DOUBLE)
    threads = Path(f"/proc/{lone_kiln.status()['pid']}/task").glob("*/children")
    pids = [int(pid) for thread in threads for pid in thread.read_text().split()]
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    return pids


def test_make_starts_it_64_times_at_once(lone_kiln):
    lone_kiln.write("a.mlir", DOUBLE)
    objects = [f"{number}.o" for number in range(64)]
    lone_kiln.write("Makefile", "%.o: a.mlir\n\t+kiln compile $< -o $@\n")
    reader, writer = os.pipe()
    # The + hands kiln the jobserver's descriptors, and `run` reads make's output to its end.
    assert lone_kiln.run("make", "-rsj64", *objects, pass_fds=[writer]).stderr == ""
    os.close(writer)
    assert select.select([reader], [], [], 0)[0], "the server holds a pipe of the build"
    os.close(reader)
    assert lone_kiln.status()["requests"] == "63 hits, 1 compile"
    assert len({lone_kiln.read(name) for name in objects}) == 1


def test_status_and_shutdown_start_no_server(lone_kiln):
    for command in "status", "shutdown", "status":
        assert "running" in lone_kiln(command).stdout
    compiler = lone_kiln("status", "--compiler-id").stdout.strip()
    assert lone_kiln.status()["compiler"] == compiler
    assert lone_kiln("shutdown").stdout.startswith("stopped unix:")
    assert "pid" not in lone_kiln("status").stdout


def test_a_killed_worker_costs_one_request(lone_kiln, workers):
    client = lone_kiln.start("compile", "a.mlir", stderr=subprocess.PIPE, text=True)
    lone_kiln.await_status("workers", "1 running")
    for pid in workers:
        os.kill(pid, signal.SIGKILL)
    assert "killed" in client.communicate()[1].lower()
    assert client.returncode == 4 and lone_kiln.files() == {"a.mlir"}
    lone_kiln("compile", "a.mlir")


def test_ctrl_c_cancels_on_the_server(lone_kiln, workers):
    def take_signals():  # A shell ignores this one for what it runs in the background.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    client = lone_kiln.start("compile", "a.mlir", preexec_fn=take_signals)
    lone_kiln.await_status("workers", "1 running")
    client.send_signal(signal.SIGINT)
    assert client.wait() == -signal.SIGINT and lone_kiln.files() == {"a.mlir"}
    lone_kiln.await_status("workers", "0 running")


def test_timeout(lone_kiln, workers):
    assert "timed out" in lone_kiln("compile", "a.mlir", "--timeout", "0.05", code=3).stderr


def test_a_terminal_sees_progress(lone_kiln, workers):
    screen, terminal = os.openpty()
    client = lone_kiln.start("compile", "a.mlir", stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    while b"compiling" not in shown:
        shown += os.read(screen, 4096)
    for pid in workers:
        os.kill(pid, signal.SIGCONT)
    assert client.wait() == 0
    with contextlib.suppress(OSError):  # How a terminal says that its writers are gone.
        while True:
            shown += os.read(screen, 4096)
    assert b"a.mlir" in shown and shown.endswith(b"\r\x1b[K")
    os.close(screen)
