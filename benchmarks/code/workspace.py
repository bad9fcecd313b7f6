"""Each workload's workspace, beside the peak of the tensors that are live at once."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from exported import KILN, Exported, named


def measure(case: Exported) -> tuple[int, int]:
    """The bytes of the workspace on one thread, and of the most temporaries that are live."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        command = [KILN, "compile", str(case.module), "-o", f"{folder}/model.o"]
        subprocess.run([*command, "--report", str(report)], check=True)
        [entry] = json.loads(report.read_text())["entries"]
    live = [0] * len(entry["steps"])
    for buffer in entry["buffers"]:
        for step in range(buffer["first"], buffer["last"] + 1):
            live[step] += buffer["bytes"]
    return entry["workspace_bytes"], max(live)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", help="exported workloads, or groups of them")
    titles = ["workspace", "temporaries", "ratio", "caller's", "ratio to all"]
    print(f"{'KiB':<18}", *(f"{title:>12}" for title in titles))
    for case in named(parser.parse_args().names):
        workspace, live = measure(case)
        given = sum(array.nbytes for array in case.arrays("input") + case.arrays("expected"))
        print(
            f"{case.folder.name:<18} {workspace >> 10:12} {live >> 10:12}",
            f"{workspace / live:12.2f}" if live else f"{'-':>12}",
            f"{given >> 10:12} {workspace / (live + given):12.2f}",
        )


if __name__ == "__main__":
    main()
