"""Draws each workload's speed-up over IREE, for kiln and for the fastest other peer, as SVG."""

import argparse
import json
import math
from html import escape
from pathlib import Path

PEERS = {"ort": "ONNX Runtime", "openvino": "OpenVINO", "inductor": "Inductor"}
KILN_COLOUR, PEER_COLOUR = "#c2410c", "#94a3b8"
# In pixels.
WIDTH, LEFT, RIGHT, TOP, ROW, BAR = 780, 140, 640, 50, 26, 10

Seconds = dict[str, float]


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def speed_ups(seconds: Seconds) -> list[tuple[float, str]]:
    """kiln's, and the fastest peer's if there is one, each with its label. A failure is 0."""
    own = seconds["iree"] / seconds["kiln"]
    bars = [(own, f"{own:.2f}" if own else "failed")]
    if peers := [name for name in PEERS if seconds.get(name, math.inf) < math.inf]:
        best = min(peers, key=seconds.__getitem__)
        ratio = seconds["iree"] / seconds[best]
        bars.append((ratio, f"{ratio:.2f} {PEERS[best]}"))
    return bars


def draw(groups: list[dict[str, Seconds]]) -> str:
    """Bars start at IREE's speed, on a scale of powers of two."""
    ratios = [r for group in groups for row in group.values() for r, _ in speed_ups(row) if r]
    lowest = math.floor(math.log2(min(1, *ratios)))
    highest = math.ceil(math.log2(max(2, *ratios)))

    def across(ratio: float) -> float:
        power = math.log2(ratio) if ratio else lowest
        return LEFT + (RIGHT - LEFT) * (power - lowest) / (highest - lowest)

    rows, y = [], TOP
    for group in groups:
        for name, seconds in group.items():
            rows.append(text(LEFT - 8, y + 14, name, 'text-anchor="end"'))
            for index, (ratio, label) in enumerate(speed_ups(seconds)):
                start, end = sorted([across(1), across(ratio)])
                top, colour = y + index * (BAR + 1), PEER_COLOUR if index else KILN_COLOUR
                size = f'width="{end - start:.1f}" height="{BAR}"'
                rows.append(f'<rect x="{start:.1f}" y="{top}" {size} fill="{colour}"/>')
                rows.append(text(end + 4, top + 9, label, 'font-size="10"'))
            y += ROW
        y += ROW // 2

    frame = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y}" width="{WIDTH}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(LEFT, 18, "Speed, as a multiple of IREE's"),
    ]
    for x, colour, name in (400, KILN_COLOUR, "kiln"), (460, PEER_COLOUR, "fastest other peer"):
        frame += [f'<rect x="{x}" y="9" width="10" height="10" fill="{colour}"/>']
        frame += [text(x + 14, 18, name)]
    for power in range(lowest, highest + 1):
        place, stroke = across(2**power), "#ddd" if power else "black"
        frame += [f'<path d="M{place:.1f} {TOP - 6}V{y - ROW // 2}" stroke="{stroke}"/>']
        frame += [text(place, TOP - 10, f"{2**power:g}x", 'text-anchor="middle"')]
    return "\n".join([*frame, *rows, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="from compare.py --json")
    parser.add_argument("-o", "--output", type=Path, required=True)
    args = parser.parse_args()
    groups = []
    for path in args.results:
        rows = json.loads(path.read_text())
        groups.append({name: row for name, row in rows.items() if row["iree"] < math.inf})
        for name in rows.keys() - groups[-1].keys():
            print(f"{name} is left out, as IREE cannot run it")
    args.output.write_text(draw(groups))


if __name__ == "__main__":
    main()
