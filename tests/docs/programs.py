"""Runs the blocks in C++, Java and Python."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from pages import ROOT, Failure
from terminal import STORE_URL

_BUILD = ROOT / "build/release"
_URL_LITERAL = re.compile(rf'"{STORE_URL}[^"]*"')
_QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]

_CPP_START = """#undef NDEBUG
#include <hblite/hblite.h>
#include <cassert>
#include <cstdlib>
#include <iostream>
#include <map>
"""
_JAVA_START = """import org.apache.hadoop.conf.*; import org.apache.hadoop.hbase.*; \
import org.apache.hadoop.hbase.client.*; import org.apache.hadoop.hbase.util.*; \
import org.apache.hadoop.security.*;"""


def _hoist(pattern, code):
    """Returns the lines that match, and the code with blank lines in their place."""
    pattern = re.compile(pattern, re.MULTILINE)
    return pattern.findall(code), pattern.sub("", code)


def _name(block):
    return f"{block.page}:{block.line}"


def build_cpp(blocks):
    """Makes one program of them all, whose argument says which to run. Returns whether it built."""
    includes, functions, entries = [], "", ""
    for number, block in enumerate(blocks):
        lines, code = _hoist(r"^#include .*", block.text)
        includes += lines
        # A server's port is known only when the block runs.
        code = _URL_LITERAL.sub('std::getenv("PAGE_URL")', code)
        code = f'\n#line {block.line + 1} "{block.page}"\n{code}'
        if "int main() {" in code:
            code = code.replace("int main() {", "void Run() {")
        else:
            code = f"void Run() {{{code}}}"
        functions += f"namespace block{number} {{ {code} }}\n"
        entries += f'{{"{_name(block)}", block{number}::Run}},\n'
    table = f"std::map<std::string, void (*)()>{{{entries}}}"
    main = f"int main(int, char** argv) {{ {table}.at(argv[1])(); }}\n"
    text = _CPP_START + "\n".join([*sorted(set(includes)), functions, main])
    source = _BUILD / "tests/docs/snippets.cc"
    if not source.exists() or source.read_text() != text:
        source.write_text(text)
    return (
        subprocess.run(
            ["ninja", "--quiet", "-C", _BUILD, "hblite_snippets"], check=False
        ).returncode
        == 0
    )


def run_cpp(terminal, block):
    url = _URL_LITERAL.search(terminal.aim(block.text))
    program = [_BUILD / "tests/docs/hblite_snippets", _name(block)]
    return terminal.execute(program, PAGE_URL=url[0].strip('"') if url else "")


def run_java(terminal, block):
    """As the body of `main`, with the page's `conf/` on the classpath."""
    imports, code = _hoist(r"^import .*", terminal.aim(block.text))
    jars = os.environ["FLINK_JARS" if "org.apache.flink" in block.text else "CLIENT_JARS"]
    start = "class Block { public static void main(String[] arguments) throws Exception {"
    source = " ".join([_JAVA_START, *imports, start]) + "\n" * block.line + code + "}}\n"
    (terminal.folder / "Block.java").write_text(source)
    lint = ["-Xlint:all,-path,-processing,-classfile", "-Werror", "-proc:none"]
    terminal.execute(["javac", *(f"-J{f}" for f in _QUICK_JVM), *lint, "-cp", jars, "Block.java"])
    # For Kerberos, Hadoop 2 reads a class of the JDK's own.
    exports = "--add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED"
    return terminal.execute(["java", "-ea", *_QUICK_JVM, exports, "-cp", f".:conf:{jars}", "Block"])


class Python:
    """One interpreter for a page, so that a block can go on from those before it."""

    def __init__(self, terminal):
        self._terminal = terminal
        self._process = None

    def run(self, block):
        code = self._terminal.aim(block.text)
        if re.search(r"(?m)^def test_", code):
            (self._terminal.folder / "test_block.py").write_text(code)
            pytest = [sys.executable, "-m", "pytest", "-q", "-p", "hblite.pytest_plugin"]
            return self._terminal.execute([*pytest, "test_block.py"])
        self._process = self._process or subprocess.Popen(
            [sys.executable, Path(__file__).with_name("interpreter.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            **self._terminal.options,
        )
        request = [str(block.page), block.line, block.language, code]
        print(json.dumps(request), file=self._process.stdin, flush=True)
        passed, printed = json.loads(self._process.stdout.readline() or '[false, "Python died"]')
        if not passed:
            raise Failure(printed)
        return printed

    def close(self):
        if self._process:
            self._process.communicate()
