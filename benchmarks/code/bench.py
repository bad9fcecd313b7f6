"""Times settings of `kiln bench` against each other."""

import re
import subprocess

from exported import KILN, Exported

SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
ROUNDS = 3


def median_seconds(case: Exported, arguments: list[str]) -> float:
    inputs = [f"--input={path}" for path in case.files("input")]
    text = subprocess.check_output([KILN, "bench", *arguments, *inputs], text=True)
    count, unit = re.findall(r"([\d.]+) (\w+) a call", text)[0]
    return float(count) * SECONDS[unit]


def in_turns(case: Exported, *settings: list[str]) -> list[float]:
    """The best median of each. They take turns, since a machine's speed drifts."""
    rounds = [[median_seconds(case, setting) for setting in settings] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]
