"""The README shows what really happens, and the manual's links lead somewhere."""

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


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links():
    broken = []
    for page in PAGES:
        prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_index_lists_every_page():
    index = (ROOT / "docs/README.md").read_text()
    assert {page.name for page in PAGES if f"({page.name})" not in index} == {"README.md"}
