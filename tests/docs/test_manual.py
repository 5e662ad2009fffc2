"""The manual's code is quoted from files that are compiled and run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
on_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

# For each language: its comments, and the files that a page may quote.
SOURCES = {
    "cpp": (r"//.*|/\*.*?\*/", ["examples/*.c*", "models/*.hpp"]),
    "c": (r"/\*.*?\*/", ["examples/*.c"]),
    "toml": (r"#.*", ["examples/models/*.toml"]),
    "cmake": (r"#.*", ["tests/package/CMakeLists.txt"]),
}


def text_of(path):
    return path.read_text(encoding="utf-8")


def bare(code, comments):
    return re.sub(r"\s", "", re.sub(comments, "", code))


@on_each_page
def test_each_paragraph_of_code_is_in_a_file(page):
    for language, block in re.findall(r"```(\w*)\n(.*?)```", text_of(page), re.DOTALL):
        if language == "python":
            assert page.name in ("README.md", "python.md", "first-model.md"), "nothing runs it"
        elif language not in ("", "sh"):
            comments, patterns = SOURCES[language]
            files = [bare(text_of(file), comments) for each in patterns for file in ROOT.glob(each)]
            for paragraph in block.split("\n\n"):
                assert any(bare(paragraph, comments) in file for file in files), paragraph


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@on_each_page
def test_each_link_has_a_target(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text_of(page), flags=re.DOTALL)
    for link in re.findall(r'(?:\]\(|src=")([^)"]+)', prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_the_readme_lists_each_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text_of(PAGES[0])] == []
