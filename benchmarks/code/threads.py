"""What a second thread gains."""

import argparse

from bench import in_turns
from exported import named


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", help="exported workloads, or groups of them")
    print(f"{'ms':<18} {'1 thread':>10} {'2 threads':>10} {'ratio':>10}")
    for case in named(parser.parse_args().names):
        one, two = in_turns(case, *([str(case.module), f"--threads={n}"] for n in (1, 2)))
        print(f"{case.folder.name:<18} {one * 1e3:10.3f} {two * 1e3:10.3f} {one / two:10.2f}")


if __name__ == "__main__":
    main()
