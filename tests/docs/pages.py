"""Reads a Markdown page: its fenced blocks, and the marks that README.md here describes."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
MARKDOWN = MarkdownIt("commonmark").enable("table")

_MARK = re.compile(
    r"<!-- (?:(?P<kind>not run|excerpt of|tested by|file|except `(?P<start>[^`]+)`): (?P<text>\S.*)"
    r"|output) -->\s*",
    re.DOTALL,
)
_HIDDEN = re.compile(r"<!-- hidden\n(.*)-->\s*", re.DOTALL)


class Failure(Exception):
    """The page is wrong."""


@dataclass
class Block:
    page: Path
    line: int  # Of the opening fence, from 1.
    language: str
    text: str
    hidden: bool = False
    mark: str = ""
    argument: str = ""  # A reason or a path; for `except`, how the lines to leave out start.

    @property
    def runs(self):
        return self.mark in ("", "except")

    @property
    def code(self):
        """With the lines that are left out made blank."""
        if self.mark != "except":
            return self.text
        code, found = re.subn(rf"(?m)^{re.escape(self.argument)}(.*\\\n)*.*$", "", self.text)
        if not found:
            raise Failure(f"no line starts with `{self.argument}`")
        return code


def _blocks(page, text, offset, hidden):
    mark = None
    for token in MARKDOWN.parse(text):
        if token.type in ("fence", "code_block"):
            block = Block(page, offset + token.map[0] + 1, token.info, token.content, hidden)
            if mark:
                block.mark = "except" if mark["start"] else mark["kind"] or "output"
                block.argument = mark["start"] or mark["text"] or ""
            yield block
        comment = token.content if token.type == "html_block" else ""
        if inside := _HIDDEN.fullmatch(comment):
            yield from _blocks(page, inside[1], token.map[0] + 1, True)
        mark = _MARK.fullmatch(comment)


def read_blocks(page):
    """Hidden C++ or Java becomes the start of the next block, if that is in the same language."""
    blocks = []
    for block in _blocks(page, page.read_text(), 0, False):
        before = blocks[-1] if blocks else None
        compiled = block.language in ("cpp", "java") and block.runs and not block.hidden
        if compiled and before and before.hidden and before.language == block.language:
            blocks.pop()
            # The blank lines keep the compiler's line numbers those of the page.
            gap = "\n" * (block.line - before.line - before.text.count("\n"))
            block.line, block.text = before.line, before.text + gap + block.text
        blocks.append(block)
    return blocks
