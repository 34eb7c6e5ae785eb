"""Finds the links, anchors, source paths and suites that a page names and that do not exist."""

import functools
import itertools
import re
from collections import Counter
from urllib.parse import unquote, urlsplit

from pages import MARKDOWN, ROOT

# A word is a source path if it starts with a folder of the project. These two are made by a build.
_FOLDERS = {path.name for path in ROOT.iterdir() if path.is_dir()} - {"build", "dist", "data"}
_PATH = re.compile(r"(?<![\w./-])([\w-]+)/[\w./*-]*")


@functools.cache
def _anchors(page):
    """As GitHub makes them from the headings."""
    tokens = MARKDOWN.parse(page.read_text())
    seen, anchors = Counter(), set()
    for opening, inline in itertools.pairwise(tokens):
        if opening.type == "heading_open":
            title = "".join(child.content for child in inline.children)
            name = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            anchors.add(f"{name}-{seen[name]}" if seen[name] else name)
            seen[name] += 1
    return anchors


def _link(page, address):
    url = urlsplit(address)
    if not url.scheme:
        target = page.parent / unquote(url.path) if url.path else page
        yield address, target.exists() and (not url.fragment or url.fragment in _anchors(target))


def _paths(code):
    for path in _PATH.finditer(code):
        if path[1] in _FOLDERS:
            yield path[0], any(ROOT.glob(path[0].rstrip("./")))
    for suite in re.findall(r"scripts/test (?!all\b)([a-z][\w-]*)", code):
        yield f"the suite {suite}", (ROOT / "scripts/suites" / suite).exists()


def references(page):
    """Yields the line, the name, and whether it exists. Other sites are not looked up."""
    for token in MARKDOWN.parse(page.read_text()):
        found = list(_paths(token.content)) if token.info == "sh" else []
        for child in token.children or []:
            if child.type == "code_inline":
                found += _paths(child.content)
            elif child.type in ("link_open", "image"):
                found += _link(page, child.attrs.get("href") or child.attrs["src"])
        for name, exists in found:
            yield token.map[0] + 1, name, exists
