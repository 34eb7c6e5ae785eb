"""A reader's terminal: an empty folder, commands, an open `hblite shell`, and one server."""

import json
import os
import re
import subprocess

from pages import ROOT, Failure

# The pages show these. The server takes free ports, and they are swapped on the way in and out.
PORTS = {"zookeeper": "2181", "rpc": "16020", "thrift": "9090", "http": "16010"}
STORE_URL = r"""hbase\+(zk|rpc)://[^/\s"'?]+"""
OWN_URLS = {"zk": "hbase+zk://127.0.0.1:2181", "rpc": "hbase+rpc://127.0.0.1:16020"}
SERVE = re.compile(r"(?m)^((?:hblite|scripts/run) serve)\b((?:.*\\\n)*.*)\n?")

_BASH = ["bash", "-e", "-o", "pipefail", "-c"]
_OUTPUT = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}


def _swap(text, numbers):
    return re.sub(r"\b\d{4,5}\b", lambda number: numbers.get(number[0], number[0]), text)


class Terminal:
    def __init__(self, folder):
        self.folder = folder
        home = {"HOME": str(folder), "XDG_STATE_HOME": str(folder / ".state")}
        self.options = {"cwd": folder, "env": os.environ | home | {"TZ": "UTC"}, "text": True}
        self._shell = self._server = None
        self._ports = {}
        (folder / "examples").symlink_to(ROOT / "examples")

    def aim(self, code):
        """Points the code at the page's own server, and refuses what could reach any other."""
        code = re.sub(STORE_URL, lambda url: OWN_URLS[url[1]], code)
        code = re.sub(r"https?://[\w.-]*example\.com\b", "http://127.0.0.1:16010", code)
        hosts = re.findall(r"\b[a-z][\w+]*://([\w.-]+)", re.sub(r'xmlns\S*="\S*"', "", code))
        if others := set(hosts) - {"localhost", "127.0.0.1"} or re.findall(r"--bind\b", code):
            raise Failure(f"it names {min(others)}, and only the page's own server may be reached")
        named = {port for port in PORTS.values() if re.search(rf"\b{port}\b", code)}
        if named - self._ports.keys():
            raise Failure("it names a port that no `hblite serve … &` on the page has opened")
        if not named and re.search(r"localhost|127\.0\.0\.1", code):
            raise Failure("it names this machine, but none of the server's ports")
        return _swap(code, self._ports)

    def _as_shown(self, printed):
        shown = {free: port for port, free in self._ports.items()}
        return _swap(printed.replace(str(self.folder), "…"), shown)

    def _bash(self, command):
        return [*_BASH, re.sub(r"(?m)^(?=scripts/)", f"{ROOT}/", self.aim(command))]

    def execute(self, arguments, **variables):
        """Returns what it printed on stdout, and fails unless its status is 0."""
        options = self.options | {"env": self.options["env"] | variables}
        done = subprocess.run(
            arguments, check=False, stdin=subprocess.DEVNULL, capture_output=True, **options
        )
        if done.returncode:
            raise Failure(f"status {done.returncode}\n{done.stdout}{done.stderr[-4000:]}")
        return self._as_shown(done.stdout)

    def script(self, code):
        """An `sh` block."""
        printed = ""
        while serve := SERVE.search(code):
            printed += self.execute(self._bash(code[: serve.start()])) + self._serve(serve)
            code = code[serve.end() :]
        return printed + self.execute(self._bash(code))

    def command(self, command):
        """A `$` line of a `console` block. Returns both outputs, and any status but 0."""
        if serve := SERVE.match(command):
            return self._serve(serve)
        done = subprocess.run(
            self._bash(command), check=False, stdin=subprocess.DEVNULL, **_OUTPUT, **self.options
        )
        status = f"(exit status {done.returncode})\n" if done.returncode else ""
        return self._as_shown(done.stdout) + status

    def open_shell(self, command):
        self._leave_shell()
        self._shell = subprocess.Popen(
            self._bash(command), stdin=subprocess.PIPE, **_OUTPUT, **self.options
        )

    def statement(self, statement):
        """An `hblite>` line."""
        if not self._shell:
            raise Failure("no `$ hblite shell` is open")
        if statement == "exit":
            self._leave_shell()
            return ""
        print(statement, file=self._shell.stdin, flush=True)
        printed = ""
        for line in self._shell.stdout:
            if line.startswith("Took "):
                return self._as_shown(printed)
            printed += line
        raise Failure(f"the shell ended at: {statement}\n{printed}")

    def _leave_shell(self):
        shell, self._shell = self._shell, None
        if shell and ((rest := shell.communicate()[0]) or shell.returncode):
            raise Failure(f"the shell left with status {shell.returncode}: {rest}")

    def _serve(self, line):
        """With `&` it stays until the next one starts. Without, it is stopped once it is ready."""
        self._stop_server()
        flags = re.sub(r"\s+#.*", "", line[2]).rstrip()
        own = "--zk-port 0 --rpc-port 0 --exit-with-stdin"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with open(self.folder / ".server-log", "w") as log:
            command = self._bash(f"{line[1]} {own} {flags.removesuffix('&')}")
            self._server = subprocess.Popen(command, **pipes, stderr=log, **self.options)
        ready = self._server.stdout.readline()
        taken = json.loads(ready or "{}")
        self._ports = {PORTS[name]: str(port) for name, port in taken.items() if port}
        ready = self._as_shown(ready)
        if not ready or not flags.endswith("&"):
            self._stop_server()
        return ready

    def _stop_server(self):
        server, self._server, self._ports = self._server, None, {}
        if server:
            server.communicate()
            if server.returncode:
                log = (self.folder / ".server-log").read_text()
                raise Failure(f"the server ended with status {server.returncode}\n{log}")

    def close(self):
        try:
            self._leave_shell()
        finally:
            self._stop_server()
