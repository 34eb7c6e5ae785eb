"""Runs the blocks of Markdown pages, and checks their links. README.md here has the rules."""

import argparse
import difflib
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import links
import programs
import transcripts
from pages import ROOT, Failure, read_blocks
from terminal import Terminal


def _read(path):
    if not (ROOT / path).is_file():
        raise Failure(f"there is no file {path}")
    return (ROOT / path).read_text()


def _check_excerpt(block):
    remaining = (line.strip() for line in _read(block.argument).splitlines())
    for line in filter(None, map(str.strip, block.text.splitlines())):
        if line not in remaining:
            raise Failure(f"{block.argument} lacks this line, or has it earlier: {line}")


def _write_file(terminal, block, later):
    top = Path(block.argument).parts[0]
    if not any(other.runs and top in other.code for other in later):
        raise Failure(f"no later block reads {top}")
    path = terminal.folder / block.argument
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(terminal.aim(block.text))


def _run(terminal, python, block):
    match block.language:
        case "sh":
            return terminal.script(block.code)
        case "cpp":
            return programs.run_cpp(terminal, block)
        case "java":
            return programs.run_java(terminal, block)
        case "python" | "pycon":
            return python.run(block)
    raise Failure("nothing runs this block, and it has no mark: see tests/docs/README.md")


def _follow(terminal, python, blocks):
    """Yields each block in turn, with its text as it should be."""
    printed = ""
    for index, block in enumerate(blocks):
        text = block.text
        try:
            if block.mark == "excerpt of":
                _check_excerpt(block)
            elif block.mark == "tested by" and block.page.name not in _read(block.argument):
                raise Failure(f"{block.argument} does not read this page")
            elif block.mark == "file":
                _write_file(terminal, block, blocks[index + 1 :])
            elif block.mark == "output":
                text = transcripts.agreed(text, printed)
            elif block.runs and block.language == "console":
                text = transcripts.replay(terminal, text)
            elif block.runs:
                printed = _run(terminal, python, block)
        except Failure as failure:
            failure.args = (f"line {block.line}: {failure}",)
            raise
        yield block, text


def check_page(page, blocks, rewrite=False):
    """Returns what is wrong with it, and counts."""
    references = list(links.references(page))
    problems = [f"line {line}: {name} does not exist" for line, name, ok in references if not ok]
    counts = Counter({"links and paths": len(references)})
    shown = page.read_text().splitlines(keepends=True)
    true, shift = shown.copy(), 0
    try:
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(Terminal(Path(folder).resolve())) as terminal,
            closing(programs.Python(terminal)) as python,
        ):
            for block, text in _follow(terminal, python, blocks):
                counts["hidden" if block.hidden else block.mark or f"run as {block.language}"] += 1
                if text != block.text:
                    start, lines = block.line + shift, text.splitlines(keepends=True)
                    true[start : start + block.text.count("\n")] = lines
                    shift = len(true) - len(shown)
    except Failure as failure:
        # A shell or a server that then ends badly must not hide the first failure.
        problems += [str(f) for f in (failure.__context__, failure) if isinstance(f, Failure)]
    if true != shown and rewrite:
        page.write_text("".join(true))
    elif true != shown:
        problems.append("\n" + "".join(difflib.unified_diff(shown, true, "shown", "printed", n=1)))
    return problems, counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rewrite", action="store_true", help="put what is printed in the pages")
    parser.add_argument("pages", nargs="+", type=lambda name: Path(name).resolve())
    given = parser.parse_args()
    pages = {page: read_blocks(page) for page in given.pages}
    cpp = [b for blocks in pages.values() for b in blocks if b.runs and b.language == "cpp"]
    if cpp and not programs.build_cpp(cpp):
        sys.exit(1)
    total, failed = Counter(), 0
    with ThreadPoolExecutor(2) as pool:
        results = pool.map(lambda page: check_page(page, pages[page], given.rewrite), pages)
        for page, (problems, counts) in zip(pages, results, strict=True):
            total += counts
            failed += bool(problems)
            for problem in problems:
                print(f"{page}: {problem}", flush=True)
    print(*(f"{count:5} {what}" for what, count in sorted(total.items())), sep="\n")
    print(f"{len(pages)} pages, of which {failed} failed")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
