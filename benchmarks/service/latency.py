"""Times whole `kiln compile` processes on cache hits, and with no server running.

Prints a Markdown table. Usage: latency.py [LARGE_MODULE]...
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KILN = str(ROOT / "build/bin/kiln")
SMALL = str(ROOT / "examples/digits/digits.mlir")
C_SOURCE = "#include <stdio.h>\nint main(void) { return puts(__FILE__); }\n"
HASH = 'exec b3sum "$0" >/dev/null'


def run(*command: str) -> float:
    """Returns the milliseconds that the command took."""
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawnp(command[0], command, os.environ), 0)
    if status != 0:
        raise SystemExit(f"failed: {' '.join(command)}")
    return 1000 * (time.perf_counter() - start)


def medians(rounds: int, *timings: Callable[[], float]) -> list[float]:
    """Takes the timings in turn, after one round to warm up."""
    table = [[timing() for timing in timings] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*table[1:], strict=True)]


def print_row(what: str, milliseconds: float, beside: str) -> None:
    digits = 2 if milliseconds < 1 else 1 if milliseconds < 10 else 0
    print(f"| {what} | {milliseconds:.{digits}f} ms | {beside} |", flush=True)


def shut_down() -> None:
    subprocess.run([KILN, "shutdown"], capture_output=True, check=False)


def small_hit() -> None:
    Path("a.c").write_text(C_SOURCE)
    # ccache distrusts a source that has only just been written.
    os.utime("a.c", (0, 0))
    os.environ["CCACHE_SLOPPINESS"] = "include_file_ctime"
    kiln, ccache = medians(
        200,
        lambda: run(KILN, "compile", SMALL),
        lambda: run("ccache", "gcc", "-c", "a.c"),
    )
    counters = subprocess.check_output(["ccache", "--print-stats"], text=True)
    if "\ndirect_cache_hit\t200\n" not in counters:
        raise SystemExit("ccache's hits were not direct ones")
    print_row(
        f"A hit on a {os.path.getsize(SMALL) / 1e3:.1f} kB module",
        kiln,
        f"{kiln / ccache:.1f}x a ccache direct hit, {ccache:.1f} ms",
    )


def inside_the_server() -> None:
    address = "unix:" + os.path.abspath("socket")
    command = [KILN + "d", "--listen", address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        server.stderr.readline()
        log = server.stderr

        def hit_after(seconds: float) -> float:
            time.sleep(seconds)
            run(KILN, "compile", SMALL, "--server", address)
            return int(re.findall(r"micros=(\d+)", log.readline())[0]) / 1000

        (busy,) = medians(50, lambda: hit_after(0))
        (idle,) = medians(10, lambda: hit_after(1.05))
        print_row("The same inside the server", busy, f"{idle:.2f} ms after a second of idleness")
        server.terminate()


def first_compile() -> None:
    def compile_small() -> float:
        return run(KILN, "compile", SMALL, "--no-cache")

    def without_server() -> float:
        shut_down()
        return compile_small()

    cold, warm = medians(7, without_server, compile_small)
    print_row("A compile with no server running", cold, f"{cold - warm:.0f} ms more than with one")


def large_hit(module: str) -> None:
    def hit() -> float:
        Path("large.o").unlink(missing_ok=True)
        return run(KILN, "compile", module, "-o", "large.o")

    def copy() -> float:
        Path("copy.o").unlink(missing_ok=True)
        return run("cp", "large.o", "copy.o")

    kiln, hashing, copying = medians(5, hit, lambda: run("sh", "-c", HASH, module), copy)
    path = Path(module)
    name = path.parent.name if path.stem == "model" else path.stem
    print_row(
        f"A hit on {name}, {path.stat().st_size / 1e6:.0f} MB",
        kiln,
        f"{kiln / (hashing + copying):.2f}x `b3sum` of the input, {hashing:.0f} ms, "
        f"and `cp` of the output, {copying:.0f} ms",
    )


def main() -> None:
    modules = [os.path.abspath(module) for module in sys.argv[1:]]
    if modules and not shutil.which("b3sum"):
        raise SystemExit("large modules are timed against b3sum; install it")
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        os.environ.pop("KILN_SERVER", None)
        os.environ.update(KILN_CACHE_DIR=f"{directory}/kiln", CCACHE_DIR=f"{directory}/ccache")
        print("| What | Time | Beside it |\n|---|--:|---|")
        try:
            small_hit()
            inside_the_server()
            for module in modules:
                large_hit(module)
            first_compile()
        finally:
            shut_down()


if __name__ == "__main__":
    main()
