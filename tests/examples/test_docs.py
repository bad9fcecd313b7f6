"""The README shows what really happens, and the manual's index is whole."""

import re
import shutil

from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def block(language):
    return re.search(f"```{language}\n(.*?)```", PAGES[0].read_text(), re.DOTALL)[1]


def test_the_readme_s_example(kiln):
    shutil.copytree(ROOT / "examples/digits", kiln.folder, dirs_exist_ok=True)
    for command, output in re.findall(r"\$ (.*)\n([^$]*)", block("console")):
        assert f"show {command}\n" in (ROOT / "scripts/demo").read_text()
        assert kiln.run("sh", "-c", command).stdout == output
    header = " ".join(kiln.read("digits.h").decode().split())
    for declaration in block("c").splitlines():
        assert declaration in header


def test_the_index_lists_every_page():
    index = (ROOT / "docs/README.md").read_text()
    assert {page.name for page in PAGES if f"({page.name})" not in index} == {"README.md"}
