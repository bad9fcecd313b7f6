"""Fixtures for the tests that run the kiln command. $KILN names it; the default is the build's."""

import os
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("KILN", ROOT / "build/bin/kiln")).resolve()
# Far more than anything needs, even on a loaded machine.
PATIENCE_SECONDS = 300


class Kiln:
    """Runs commands in `folder`, with a private server whose cache is `cache`."""

    def __init__(self, folder, cache):
        self.folder = folder
        self.program = PROGRAM
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("KILN", "MAKE", "NO_COLOR"))
        }
        self.environment = inherited | {
            "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}",
            "KILN_CACHE_DIR": str(cache),
            "KILND_IDLE_SECONDS": "60",
        }

    def __call__(self, *words, **options):
        return self.run(self.program, *words, **options)

    def run(self, *command, code=0, env=None, **options):
        """Runs any program, expects it to exit with `code`, and returns what it wrote."""
        done = subprocess.run(
            list(map(str, command)),
            env=self.environment | (env or {}),
            timeout=PATIENCE_SECONDS,
            **{"cwd": self.folder, "capture_output": True, "text": True} | options,
        )
        if done.returncode != code:
            pytest.fail(f"{done.args} gave {done.returncode}:\n{done.stdout}\n{done.stderr}")
        return done

    def start(self, *words, env=None, **options):
        """Starts kiln, and does not wait for it."""
        environment = self.environment | (env or {})
        return subprocess.Popen([self.program, *words], cwd=self.folder, env=environment, **options)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self.folder / name).read_bytes()

    def files(self):
        return {path.name for path in self.folder.iterdir()}

    def status(self):
        """The rows of `kiln status`."""
        return dict(line.split(maxsplit=1) for line in self("status").stdout.splitlines())

    def await_status(self, row, text):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while text not in self.status()[row]:
            assert time.monotonic() < deadline, self.status()


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    yield cache
    Kiln(cache, cache)("shutdown")


@pytest.fixture
def kiln(tmp_path, shared_cache):
    """Works in an empty folder, with a server that all tests share."""
    return Kiln(tmp_path, shared_cache)


@pytest.fixture
def lone_kiln(tmp_path, tmp_path_factory):
    """Works in an empty folder, with an empty cache and a server that has yet to start."""
    kiln = Kiln(tmp_path, tmp_path_factory.mktemp("cache"))
    yield kiln
    kiln("shutdown")
