"""kiln beside its peers, in one run: the time of a call, where its values are right."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import iree_peer
from exported import Exported, named

HERE = Path(__file__).parent
Row = dict[str, float]  # Runtime to seconds; infinite where it failed or gave wrong values.


def peak_flops(cpu: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/peak"
        subprocess.run(["cc", "-O3", f"-march={cpu}", HERE / "peak.c", "-o", program], check=True)
        return float(subprocess.check_output(program))


def run_seconds(runtime: str, case: Exported, threads: int, cpu: str) -> float:
    if runtime == "iree":
        module = iree_peer.best_module(case, cpu)
        return iree_peer.seconds(case, module, threads) if module else math.inf
    command = [
        sys.executable,
        str(HERE / "runners.py"),
        runtime,
        str(case.folder),
        str(threads),
        cpu,
    ]
    environment = {
        key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS")
    }
    environment["OMP_PROC_BIND"] = "true"  # Else two threads may share a core for seconds.
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    if done.returncode == 0:
        return float(done.stdout.splitlines()[-1])
    print(f"{case.folder.name}, {runtime}: {done.stderr.strip()[-200:]}", file=sys.stderr)
    return math.inf


def summarize(rows: dict[str, Row], subject: str, peers: list[str]) -> None:
    """A workload that no peer can run is left out; one that the subject cannot run counts as 0."""
    pairs = {name: (min(row[peer] for peer in peers), row[subject]) for name, row in rows.items()}
    ratios = {name: peer / own for name, (peer, own) in pairs.items() if peer < math.inf}
    if ratios:
        worst = min(ratios, key=ratios.__getitem__)
        mean = statistics.geometric_mean(ratios.values()) if ratios[worst] else 0
        against = peers[0] if len(peers) == 1 else "the fastest peer"
        print(f"{subject} against {against}: {mean:.2f}x, worst {ratios[worst]:.2f}x ({worst})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", help="exported workloads, or groups of them")
    parser.add_argument("--cpu", default="native", help="only kiln and IREE can be held to another")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--runtimes", help="the subject, then its peers, with commas between")
    parser.add_argument("--json", type=Path, help="also write the seconds here")
    args = parser.parse_args()
    runtimes = ["kiln", "iree"]
    if args.runtimes:
        runtimes = args.runtimes.split(",")
    elif args.cpu == "native":
        runtimes += ["ort", "openvino", "inductor"]
    cases = named(args.names)

    peak = peak_flops(args.cpu) * args.threads
    print(f"{'ms':<18}", *(f"{name:>10}" for name in [*runtimes, "f32 floor"]))
    rows: dict[str, Row] = {}
    for case in cases:
        row = rows[case.folder.name] = {
            runtime: run_seconds(runtime, case, args.threads, args.cpu) for runtime in runtimes
        }
        row["floor"] = case.flops / peak
        print(f"{case.folder.name:<18}", *(f"{s * 1e3:10.3f}" for s in row.values()), flush=True)
    if args.json:
        args.json.write_text(json.dumps(rows))
    subject, *peers = runtimes
    if "iree" in peers and len(peers) > 1:
        summarize(rows, subject, ["iree"])
    if peers:
        summarize(rows, subject, peers)


if __name__ == "__main__":
    main()
