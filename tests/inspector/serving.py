"""A server on free ports, and stores for it to serve."""

import http.client
import json
import os
import subprocess

COMMAND = os.environ["HBLITE"]

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>\"'&amp;"
HOSTILE_FAMILY = '<b onclick=alert(3)>"&'
HOSTILE_ROW = MARKUP.encode() + b"\x00\xff\\x41\n" + "\u202e".encode()


def ruby(data):
    data = data.encode() if isinstance(data, str) else data
    return '"' + "".join(f"\\x{byte:02X}" for byte in data) + '"'


def printable(data):
    return "".join(chr(b) if 32 <= b < 127 and b != 92 else f"\\x{b:02X}" for b in data)


def shell(folder, *statements):
    script = "\n".join(statements)
    done = subprocess.run(
        [COMMAND, "shell", folder], input=script, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def make_hostile_store(folder):
    column = ruby(f"{HOSTILE_FAMILY}:{MARKUP}")
    shell(
        folder,
        f"create 'hostile', {ruby(HOSTILE_FAMILY)}, {{SPLITS => [{ruby(MARKUP)}]}}",
        f"put 'hostile', {ruby(HOSTILE_ROW)}, {column}, {ruby(MARKUP)}, {2**63 - 2}",
        f"put 'hostile', '{'k' * 30_000}', {column}, '{'v' * 100_000}'",
    )


def make_large_store(folder, regions):
    shell(
        folder,
        f"create 'large', 'f', {{NUMREGIONS => {regions}, SPLITALGO => 'HexStringSplit'}}",
        *(f"put 'large', '{i * 42_949_672:08x}', 'f:q', '{'v' * i * 20}'" for i in range(100)),
        *(f"create 'small{i}', 'f'" for i in range(120)),
    )


class Server:
    def __init__(self, *flags):
        self.process = subprocess.Popen(
            [COMMAND, "serve", "--zk-port", "0", "--rpc-port", "0", "--exit-with-stdin", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.port = json.loads(self.process.stdout.readline())["http"]
        self.url = f"http://127.0.0.1:{self.port}/"
        self.http = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.communicate(timeout=60)
        assert self.process.returncode == 0

    def send(self, method, path, keys=None, headers=None):
        self.http.request(method, path, json.dumps(keys) if keys else None, headers or {})
        response = self.http.getresponse()
        return response, response.read().decode()

    def call(self, path, status=200, **keys):
        response, body = self.send("POST", path, keys)
        assert response.status == status, body
        return json.loads(body)

    def ask(self, name, status=200, **keys):
        return self.call(f"/inspector/{name}", status, **keys)

    def step(self, name, status=200, **keys):
        return self.call(f"/controls/step/{name}", status, **keys)
