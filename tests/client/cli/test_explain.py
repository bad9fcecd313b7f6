"""`kiln explain` and `kiln bench`. What is measured must add up; how fast it is does not matter."""

import json
import re
from html.parser import HTMLParser

import pytest
from modules import LAYER

MARKUP = "</title><script>alert(1)</script>&amp;'"
BRIEFLY = ["--seconds", "0.05"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.ids, self.links, self.text = set(), set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.ids |= {value for name, value in attributes if name == "id"}
        self.links |= {value for name, value in attributes if name in ("href", "src")}

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def matmul(kiln):
    """What the report says of the matmul in a.mlir."""
    kiln.write("a.mlir", LAYER)
    kiln("compile", "a.mlir", "--report", "report.json")
    kernels = json.loads(kiln.read("report.json"))["kernels"]
    return max(kernels, key=lambda kernel: kernel["flops"])


def test_explain_lists_kernels(kiln, matmul):
    text = kiln("explain", "a.mlir").stdout
    assert "forward(24x64xf32) -> 24x48xf32" in text
    assert re.search(f"^{matmul['symbol']} +contraction +1 ", text, re.MULTILINE)
    one = kiln("explain", "a.mlir", "--kernel", matmul["symbol"]).stdout
    assert one.strip() == matmul["description"].strip()
    assert "no kernel 'x'" in kiln("explain", "a.mlir", "--kernel", "x", code=2).stderr


@pytest.mark.parametrize("threads", ["1", "2"])
def test_bench_shares_out_the_time(kiln, matmul, threads):
    text = kiln("bench", "a.mlir", "--threads", threads, *BRIEFLY).stdout
    headline, _, _, *rows = text.splitlines()
    assert re.match(rf"forward: .* a call on {threads} thread.*% of the peak", headline)
    assert any(row.startswith(matmul["symbol"]) and row.count("%") == 2 for row in rows)
    shares = [float(re.search(r"([\d.]+)%", row)[1]) for row in rows]
    assert sum(shares) == pytest.approx(100, abs=len(rows))


def test_the_page_stands_alone_and_keeps_names_as_text(kiln):
    kiln.write("<b>.mlir", LAYER.replace("@forward", f'@"{MARKUP}"'))
    kiln("explain", "<b>.mlir", "--html", "page.html", "--measure", *BRIEFLY)
    page = Page(kiln.read("page.html").decode())
    assert f"Kernel graph of {MARKUP}" in page.text and "<b>.mlir" in page.text
    assert "linalg.matmul" in page.text and "Roofline" in page.text
    assert {"rect", "circle"} <= page.tags and not {"script", "b", "link"} & page.tags
    assert page.links and page.links <= {f"#{id}" for id in page.ids}
