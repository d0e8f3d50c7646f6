"""Finds the manual's pages and their fenced examples."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^ *(`{3,}|~{3,})(.*?)\n(.*?)^ *\1$", re.M | re.S)


@dataclass
class Example:
    page: Path
    line: int
    language: str
    text: str

    def __str__(self) -> str:
        return f"{self.page.name}:{self.line}"


def find_blocks(page: Path) -> list[Example]:
    text = page.read_text("utf-8")
    return [
        Example(page, text.count("\n", 0, found.start(3)) + 1, found[2], found[3])
        for found in FENCED.finditer(text)
    ]


BLOCKS = [block for page in PAGES for block in find_blocks(page)]


def blocks(language: str) -> list[Example]:
    found = [block for block in BLOCKS if block.language == language]
    assert found
    return found


def shell_lines() -> list[Example]:
    """Each command with the lines that continue it."""
    return [
        Example(block.page, block.line + block.text.count("\n", 0, found.start()), "sh", found[0])
        for block in blocks("sh")
        for found in re.finditer(r"^ *[^#\s](?:.*\\\n)*.*", block.text, re.M)
    ]
