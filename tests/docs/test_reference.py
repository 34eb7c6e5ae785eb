"""The manual names every flag, key, shell command and suite, and pages that code names exist."""

import json
import re
import subprocess

from pages import ROOT

MANUAL = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))


def output(*arguments, stdin=""):
    return subprocess.check_output(arguments, input=stdin, text=True, cwd=ROOT)


def missing(names, text=MANUAL):
    assert len(names) > 10
    return [
        name for name in names if not re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", text)
    ]


def test_flags():
    commands = re.findall(r"(?m)^  ([a-z]+)  ", output("hblite", "--help"))
    helps = "".join(output("hblite", command, "--help") for command in commands)
    assert missing(set(re.findall(r"--[a-z][a-z-]+", helps)) - {"--help"}) == []


def test_keys():
    lines = output("hblite", "config", "--no-env", "--json").splitlines()
    assert missing([json.loads(line)["key"] for line in lines]) == []


def test_shell_commands():
    listed = re.findall(r"(?m)^  (\w+) ", output("hblite", "shell", "--memory", stdin="help\n"))
    assert missing(listed, (ROOT / "docs/shell.md").read_text()) == []


def test_suites():
    suites = [path.name for path in ROOT.glob("scripts/suites/*")]
    assert missing(suites, (ROOT / "docs/testing.md").read_text()) == []


def test_pages_that_the_code_names():
    named = set(output("git", "grep", "-ohE", r"\bdocs/[a-z/-]+\.md", "--", ":!*.md").split())
    assert len(named) > 10
    assert [page for page in named if not (ROOT / page).exists()] == []
