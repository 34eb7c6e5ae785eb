"""Times what an open inspector asks of a server, at two sizes. Takes the command's path."""

import http.client
import json
import statistics
import subprocess
import sys
import tempfile
import time

CALLS: list[tuple[str, str, dict[str, object] | None]] = [
    ("POST", "/inspector/state", {"table": "t", "count": 4}),
    ("POST", "/inspector/rows", {"table": "t"}),
    ("POST", "/inspector/skew", {"table": "t"}),
    ("GET", "/metrics", None),
]


def load(command: str, folder: str, regions: int) -> None:
    table = f"NUMREGIONS => {regions}, SPLITALGO => 'HexStringSplit', DURABILITY => 'SKIP_WAL'"
    puts = (f"put 't', '{i * 2_654_435_761 % 2**32:08x}', 'f:q', 'v'" for i in range(10 * regions))
    script = "\n".join([f"create 't', 'f', {{{table}}}", *puts])
    subprocess.run(
        [command, "shell", folder], input=script.encode(), capture_output=True, check=True
    )


def time_calls(port: int, regions: int) -> None:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    for method, path, keys in CALLS:
        times = []
        for _ in range(9):
            start = time.perf_counter()
            connection.request(method, path, json.dumps(keys) if keys else None)
            response = connection.getresponse()
            size = len(response.read())
            times.append(time.perf_counter() - start)
            if response.status != 200:
                sys.exit(f"{path} answered {response.status}")
        print(f"{regions:6} regions  {path:17} {statistics.median(times) * 1e3:6.1f} ms {size:7} B")


def main(command: str) -> None:
    for regions in 1_000, 10_000:
        with tempfile.TemporaryDirectory() as folder:
            load(command, folder, regions)
            serve = [command, "serve", folder, "--zk-port=0", "--rpc-port=0", "--exit-with-stdin"]
            with subprocess.Popen(serve, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
                assert server.stdout
                time_calls(json.loads(server.stdout.readline())["http"], regions)


main(sys.argv[1])
