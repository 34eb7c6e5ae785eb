"""The HTTP port and the flags of `hblite serve`. Takes the command's path."""

import contextlib
import http.client
import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
import unittest

COMMAND = sys.argv.pop(1)


class Server:
    def __init__(self, *flags):
        self.process = subprocess.Popen(
            [COMMAND, "serve", "--zk-port", "0", "--exit-with-stdin", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.ports = json.loads(self.process.stdout.readline())
        self.http = http.client.HTTPConnection("127.0.0.1", self.ports["http"], timeout=20)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.communicate(timeout=20)
        assert self.process.returncode == 0, self.process.returncode

    def call(self, method, path, body=None, **headers):
        if isinstance(body, dict):
            body = json.dumps(body)
        self.http.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
        response = self.http.getresponse()
        return response.status, json.loads(response.read())

    def status_of(self, request):
        with socket.create_connection(("127.0.0.1", self.ports["http"]), timeout=20) as raw:
            raw.sendall(request)
            return int(raw.recv(100).split()[1])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return str(holder.getsockname()[1])


class Init(unittest.TestCase):
    def test_a_reset_runs_the_script_again(self):
        with tempfile.NamedTemporaryFile("w") as script:
            print("create 't', 'f'; incr 't', 'r', 'f:n'", file=script, flush=True)
            server = Server(
                "--memory", "--rpc-port", "0", "--init", script.name, "-Dhbase.rpc.timeout=0"
            )
        with server:
            shell = [COMMAND, "shell", f"hbase+rpc://127.0.0.1:{server.ports['rpc']}"]

            def count():
                line = "incr 't', 'r', 'f:n'"
                done = subprocess.run(
                    shell, input=line, capture_output=True, text=True, check=False
                )
                return done.stdout + done.stderr

            self.assertIn("VALUE = 2", count())
            self.assertEqual(server.call("POST", "/controls/reset"), (200, {}))
            self.assertIn("VALUE = 2", count())
            self.assertEqual(server.call("POST", "/controls/reset", {"init": False}), (200, {}))
            self.assertIn("Unknown table t", count())


class Api(unittest.TestCase):
    def setUp(self):
        self.server = Server("--memory", "--rpc-port", "0", "--advertise", "box.test:1")
        self.addCleanup(self.server.__exit__)

    def ok(self, method, path, body=None):
        status, answer = self.server.call(method, "/controls/" + path, body)
        self.assertEqual(status, 200, answer)
        return answer

    def test_clock(self):
        self.assertEqual(self.ok("GET", "clock")["mode"], "system")
        self.ok("POST", "clock/set", {"now_ms": 1000})
        self.ok("POST", "clock/step", {"ms": 5})
        self.assertEqual(
            self.ok("POST", "clock/advance", {"ms": 7}),
            {"mode": "stepping", "now_ms": 1007, "step_ms": 5},
        )
        for verb, mode in ("resume", "running"), ("freeze", "frozen"), ("system", "system"):
            self.assertEqual(self.ok("POST", "clock/" + verb)["mode"], mode)

    def test_reset_keeps_only_checkpoints(self):
        name = 'é "x"\n'
        self.ok("POST", "clock/set", {"now_ms": 1000})
        self.ok("POST", "checkpoints/save", {"name": name})
        fault = {"kind": "partial_batch", "table": "t", "rows": ["a\\x00"], "count": -1}
        added = {"id": 1, "fired": 0, "skip": 0, "retriable": True}
        self.assertEqual(self.ok("POST", "faults", fault | {"table": "default:t"}), fault | added)
        self.assertEqual(self.ok("POST", "server/stop"), {"running": False})
        self.ok("POST", "reset")
        self.assertEqual(self.ok("GET", "faults"), {"faults": []})
        self.assertEqual(self.ok("GET", "requests"), {"requests": [], "dropped": 0})
        self.assertEqual(self.ok("GET", "server"), {"running": True})
        self.assertEqual(self.ok("GET", "clock")["mode"], "system")
        self.assertEqual(
            self.ok("POST", "checkpoints/restore", {"name": name}), {"checkpoints": [name]}
        )
        self.assertEqual(self.ok("GET", "clock")["now_ms"], 1000)
        self.assertEqual(self.ok("POST", "checkpoints/delete", {"name": name}), {"checkpoints": []})

    def test_a_port_taken_while_stopped_is_named(self):
        self.ok("POST", "server/stop")
        with socket.create_server(("127.0.0.1", self.server.ports["thrift"])):
            status, answer = self.server.call("POST", "/controls/server/start")
        self.assertEqual(status, 500)
        self.assertIn("Cannot listen for Thrift", answer["error"])
        self.assertEqual(self.ok("POST", "server/start"), {"running": True})

    def test_errors_name_their_cause(self):
        for request, body, status, words in [
            ("POST clock/set", "{", 400, "not JSON"),
            ("POST clock/set", b'{"\xff": 1}', 400, "not JSON"),
            ("POST clock/set", "[1]", 400, "JSON object"),
            ("POST clock/set", "[" * 500_000, 400, "nested"),
            ("POST clock/set", '{"now_ms": 1e999}', 400, "not JSON"),
            ("POST clock/set", None, 400, "'now_ms' is missing"),
            ("POST clock/set", {"now": 1}, 400, "Unknown key 'now'. This call takes now_ms"),
            ("POST clock/set", {"now_ms": "1"}, 400, "whole number"),
            ("POST clock/set", {"now_ms": 1.5}, 400, "whole number"),
            ("POST clock/set?now_ms=1", None, 400, "in the body"),
            ("POST clock/advance", {"ms": -1}, 400, "from 0 to"),
            ("POST reset", {"all": True}, 400, "takes init"),
            ("POST checkpoints/restore", {"name": "x"}, 400, "no checkpoint 'x'"),
            ("POST faults", {"kind": "slow"}, 400, "Unknown kind 'slow'. There are: region_moved"),
            ("POST faults", {"kind": "too_busy", "method": "Put"}, 400, "Unknown method 'Put'"),
            ("POST faults", {"kind": "too_busy", "table": "a b"}, 400, "a b"),
            ("POST faults", {"kind": "too_busy", "count": 0}, 400, "count must be"),
            ("POST faults", {"kind": "too_busy", "count": 2**64 - 1}, 400, "whole number"),
            ("POST faults", {"kind": "too_busy", "ms": 1}, 400, "only for the kind 'delay'"),
            ("POST faults", {"kind": "too_busy", "method": "admin"}, 400, "no region"),
            ("POST faults", {"kind": "delay"}, 400, "'ms' is missing"),
            ("POST faults", {"kind": "scanner_expired", "method": "get"}, 400, "'next'"),
            ("POST faults", {"kind": "partial_batch", "rows": [1]}, 400, "strings"),
            ("POST server/advertise", {"address": "a:b"}, 400, "advertised port"),
            ("GET requests?tabel=t", None, 400, "Unknown key 'tabel'"),
            ("GET requests?table", None, 400, "key=value"),
            ("GET reset", None, 405, "takes POST"),
            ("PUT faults", None, 405, "GET or POST or DELETE"),
            ("GET nothing", None, 404, "no path"),
        ]:
            with self.subTest(request=request, words=words):
                method, path = request.split()
                answer = self.server.call(method, "/controls/" + path, body)
                self.assertEqual(answer[0], status)
                self.assertIn(words, answer[1]["error"])
        self.assertEqual(self.ok("GET", "faults"), {"faults": []})

    def test_mutated_bodies_are_answered(self):
        dice = random.Random(os.environ.get("HBLITE_SEED", "0"))
        whole = b'{"kind":"partial_batch","table":"n:t","rows":["a\\\\x0"],"count":12,"skip":3}'
        statuses = set()
        for _ in range(1000):
            body = bytearray(whole)
            at = dice.randrange(len(body))
            body[at : at + dice.randrange(3)] = dice.randbytes(dice.randrange(3))
            statuses.add(self.server.call("POST", "/controls/faults", bytes(body))[0])
        self.assertEqual(statuses, {200, 400})

    def test_sizes_are_limited(self):
        start = b"POST /controls/reset HTTP/1.1\r\nHost: localhost\r\n"
        self.assertEqual(self.server.status_of(start + b"\r\n"), 200)
        self.assertEqual(self.server.status_of(start + b"Connection: keep-alive\r\n\r\n"), 200)
        self.assertEqual(self.server.status_of(start + b"Content-Length: 1048577\r\n\r\n"), 413)
        self.assertIn(
            self.server.status_of(start + b"X: " + b"x" * 16384 + b"\r\n\r\n"), (400, 413)
        )

    def test_web_pages_are_kept_out(self):
        def status(**headers):
            return self.server.call("POST", "/controls/clock/freeze", **headers)[0]

        for host in "page.test", "localhost.page.test:80", "127.0.0.1.page.test", "[x]", "":
            self.assertEqual(status(Host=host), 403, host)
        for origin in "http://page.test", "null", "http://localhost:81", "https://localhost:80":
            self.assertEqual(status(Host="localhost:80", Origin=origin), 403, origin)
        self.assertEqual(status(Sec_Fetch_Site="cross-site"), 403)
        self.assertEqual(self.server.status_of(b"GET /controls/clock HTTP/1.0\r\n\r\n"), 403)
        self.assertEqual(self.ok("GET", "clock")["mode"], "system")
        for host in "LocalHost", "127.0.0.1:1", "[::1]:2", "[::1]", "box.test:3":
            self.assertEqual(status(Host=host, Origin="http://" + host), 200, host)


class Flags(unittest.TestCase):
    def test_controls_are_on_only_in_memory_unless_asked(self):
        with tempfile.TemporaryDirectory() as folder:
            for flags, status in [
                ([folder], 403),
                ([folder, "--controls"], 200),
                (["--memory", "--no-controls"], 403),
            ]:
                with Server("--rpc-port", "0", *flags) as server:
                    self.assertEqual(server.call("POST", "/controls/reset")[0], status)
                    self.assertEqual(server.call("POST", "/backup", {"name": "a"})[0], 403)

    def test_backups_stay_in_their_folder(self):
        with (
            tempfile.TemporaryDirectory() as top,
            Server(top + "/store", "--rpc-port", "0", "--backup-dir", top + "/copies") as server,
        ):
            for name in "..", "../out", top + "/out", "":
                self.assertEqual(server.call("POST", "/backup", {"name": name})[0], 400, name)
            answer = server.call("POST", "/backup", {"name": "monday"})
            self.assertEqual(answer, (200, {"folder": top + "/copies/monday"}))
            self.assertIn("MANIFEST", os.listdir(top + "/copies/monday"))
            self.assertEqual(server.call("POST", "/backup", {"name": "monday"})[0], 400)
            self.assertEqual(sorted(os.listdir(top)), ["copies", "store"])

    def test_default_ports_give_way_and_given_ones_do_not(self):
        with contextlib.ExitStack() as stack:
            first, second = (
                stack.enter_context(Server("--memory", "--rpc-port", free_port())) for _ in "12"
            )
            self.assertEqual(len({*first.ports.values(), *second.ports.values()}), 8)
            third = subprocess.run(
                [COMMAND, "serve", "--memory", "--zk-port", "0", "--rpc-port", "0"]
                + ["--http-port", str(second.ports["http"])],
                capture_output=True,
                check=False,
                text=True,
                timeout=20,
            )
        self.assertEqual(third.returncode, 1)
        self.assertIn("Cannot listen for HTTP", third.stderr)
        self.assertIn("in use", third.stderr)

    def test_a_signal_and_the_end_of_stdin_together_stop_it_cleanly(self):
        with tempfile.TemporaryDirectory() as folder:
            for pause_us in range(0, 3000, 150):
                with Server(folder, "--rpc-port", "0") as server:
                    server.process.terminate()
                    time.sleep(pause_us / 1e6)

    def test_the_server_ends_with_a_parent_that_is_killed(self):
        parent = (
            "import os, subprocess, sys\n"
            "server = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)\n"
            "print(server.stdout.readline().decode(), flush=True)\n"
            "os.kill(os.getpid(), 9)"
        )
        flags = ["serve", "--memory", "--zk-port", "0", "--rpc-port", "0", "--exit-with-stdin"]
        # The server shares this stderr, so the call returns only once it has ended.
        ended = subprocess.run(
            [sys.executable, "-c", parent, COMMAND, *flags],
            capture_output=True,
            check=False,
            timeout=20,
        )
        self.assertEqual(ended.returncode, -9)
        self.assertIn("http", json.loads(ended.stdout))


unittest.main()
