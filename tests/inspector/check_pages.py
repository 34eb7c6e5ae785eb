"""Runs the `console` blocks of Markdown pages, and compares what they print with what they show.

    check_pages.py [--rewrite] --command build/release/hblite PAGE...

A page runs in an empty folder of its own. A line that starts with `$ ` goes to bash. One that starts
`hblite shell` stays open and takes the lines that start with `hblite> `, until `exit`; meanwhile
other commands run beside it, as in a second terminal. The shell's `Took` lines are left out.
"""

import argparse
import difflib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"(?<=^```console\n).*?(?=^```$)", re.MULTILINE | re.DOTALL)

# What differs between runs, or between releases of RocksDB.
MASKS = [
    (r"(region) \d{13}\b", r"\1 …"),
    (r"(a store file of .*,|about) \d+ bytes", r"\1 … bytes"),
]


class Terminal:
    def __init__(self, folder, path):
        self.options = {
            "cwd": folder,
            "env": os.environ | {"PATH": path, "TZ": "UTC"},
            "text": True,
        }
        self.shell = None

    def run(self, command):
        bash = ["bash", "-o", "pipefail", "-c", command]
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        if command.startswith("hblite shell"):
            self.leave()
            self.shell = subprocess.Popen(bash, stdin=subprocess.PIPE, **output, **self.options)
            return ""
        done = subprocess.run(bash, check=False, stdin=subprocess.DEVNULL, **output, **self.options)
        printed = done.stdout.replace(self.options["cwd"], "…")
        return printed + (f"(exit status {done.returncode})\n" if done.returncode else "")

    def type(self, statement):
        if statement == "exit":
            self.leave()
            return ""
        print(statement, file=self.shell.stdin, flush=True)
        printed = ""
        for line in self.shell.stdout:
            if line.startswith("Took "):
                return printed
            printed += line
        sys.exit(f"The shell ended at: {statement}\n{printed}")

    def leave(self):
        if self.shell:
            rest, _ = self.shell.communicate()
            if self.shell.returncode or rest:
                sys.exit(f"The shell left with status {self.shell.returncode}: {rest}")
        self.shell = None

    def replay(self, block):
        transcript = ""
        for line in block[0].splitlines():
            for prompt, act in ("$ ", self.run), ("hblite> ", self.type):
                if line.startswith(prompt):
                    transcript += f"{line}\n{act(line.removeprefix(prompt))}"
        for pattern, mask in MASKS:
            transcript = re.sub(pattern, mask, transcript)
        return re.sub(r" +$", "", transcript, flags=re.MULTILINE)


def check(page, path, rewrite):
    shown = page.read_text()
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(os.path.realpath(folder), path)
        printed, blocks = BLOCK.subn(terminal.replay, shown)
        terminal.leave()
    if rewrite:
        page.write_text(printed)
        return True
    lines = shown.splitlines(True), printed.splitlines(True)
    sys.stdout.writelines(difflib.unified_diff(*lines, str(page), "printed"))
    links = re.findall(r"\]\(([^)#:]+)[)#]", shown)
    broken = [link for link in links if not (page.parent / link).exists()]
    print(f"{page.name}: {blocks} blocks, {len(links)} links", *(f"MISSING {b}" for b in broken))
    return printed == shown and not broken and (blocks > 0 or page.name == "README.md")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rewrite", action="store_true", help="put what is printed in the pages")
    parser.add_argument("--command", action="append", type=Path, required=True)
    parser.add_argument("pages", nargs="+", type=Path)
    given = parser.parse_args()
    folders = [str(command.resolve().parent) for command in given.command]
    path = os.pathsep.join([*folders, os.environ["PATH"]])
    failed = [page for page in given.pages if not check(page, path, given.rewrite)]
    sys.exit(1 if failed else 0)


main()
