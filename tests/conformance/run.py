"""Runs cases through `kiln run`, and lists those that fail. Flags after `--` go to kiln."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from cases import matches, numbered

BUILT = Path(__file__).parents[2] / "build/bin/kiln"
SECONDS = 60


def fault_in(folder: Path, kiln: Path, flags: list[str], scratch: Path) -> str | None:
    tolerance = json.loads((folder / "case.json").read_text())["tolerance"]
    expected = numbered(folder, "expected")
    command = [kiln, "run", folder / "model.mlir", *flags]
    command += [f"--input={path}" for path in numbered(folder, "input")]
    command += [f"--output={scratch / path.name}" for path in expected]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=SECONDS)
    except subprocess.TimeoutExpired:
        return f"no answer in {SECONDS} seconds"
    if done.returncode != 0:
        return f"exit {done.returncode}: " + done.stderr.partition("\n")[0].rpartition(".mlir:")[2]
    for number, path in enumerate(expected):
        if not matches(np.load(scratch / path.name), np.load(path), tolerance):
            return f"result {number} is wrong"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="cases, or folders of them")
    parser.add_argument("--kiln", type=Path, default=BUILT)
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    args = parser.parse_args(sys.argv[1:split])

    folders = [each for given in args.folders for each in [given, *sorted(given.iterdir())]]
    cases = [folder for folder in folders if (folder / "case.json").exists()]
    passed = 0
    with tempfile.TemporaryDirectory() as scratch:
        for folder in cases:
            if fault := fault_in(folder, args.kiln, sys.argv[split + 1 :], Path(scratch)):
                print(f"{folder}: {fault}", flush=True)
            else:
                passed += 1
    print(f"{passed} of {len(cases)} passed")
    sys.exit(0 if cases and passed == len(cases) else 1)


if __name__ == "__main__":
    main()
