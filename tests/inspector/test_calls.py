"""The calls behind the inspector's page, and /metrics."""

import json
import re
import struct
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families
from serving import HOSTILE_ROW, Server, make_hostile_store, make_large_store, printable, shell

ROOT = Path(__file__).parents[2]
USERS = {"table": "sample_users"}
SANDBOX = {"store": "sandbox"}
READS = [f"/inspector/{name}" for name in ("state", "rows", "explain", "skew")]
STEPS = [
    f"/controls/step/{name}"
    for name in ("write", "flush", "compact", "major_compact", "split", "crash", "clear_sandbox")
]


@pytest.fixture
def server():
    with Server("--memory") as running:
        yield running


def all_rows(server, **keys):
    page = server.ask("rows", **keys)
    rows = page["rows"]
    while "next" in page:
        page = server.ask("rows", **keys, start=page["next"])
        rows += page["rows"]
    return rows


def metrics(server):
    response, text = server.send("GET", "/metrics")
    assert response.getheader("Content-Type").startswith("text/plain; version=0.0.4")
    values = {}
    for family in text_string_to_metric_families(text):
        assert family.documentation and family.type in ("counter", "gauge")
        for sample in family.samples:
            key = (sample.name.removeprefix("hblite_"), *sample.labels.values())
            assert key not in values
            values[key] = sample.value
    return values


def test_steps_show_in_the_picture_and_the_timeline(server):
    def stores():
        table = server.ask("state", **SANDBOX, count=4)["table"]
        return [region["stores"][0] for region in table["regions"]]

    def step(name):
        (event,) = server.step(name, **SANDBOX, **USERS)["events"]
        return event

    for files in range(3):
        server.step("write", **SANDBOX, kind="scattered")
        assert (stores()[0]["memstore_cells"], stores()[0]["file_count"]) == (2000, files)
        flush = step("flush")
        assert (flush["kind"], flush["from"]["cells"], flush["to"]["cells"]) == (
            "flush",
            2000,
            2000,
        )
    numbers = [file["number"] for file in stores()[0]["files"]]
    merged = step("compact")
    assert (merged["kind"], merged["from"]["numbers"]) == ("major_compaction", numbers[::-1])

    assert step("split")["kind"] == "split"
    assert [(f["number"], f["shared"]) for store in stores() for f in store["files"]] == 2 * [
        (merged["to"]["numbers"][0], True)
    ]
    assert server.step("flush", **SANDBOX, **USERS) == {"events": []}
    assert [event["id"] for event in server.ask("state", **SANDBOX)["events"]] == [1, 2, 3, 4, 5]
    assert server.ask("state")["tables"] == []
    server.step("clear_sandbox")
    assert server.ask("state", **SANDBOX)["tables"] == []


def test_a_crash_replays_the_log_and_loses_only_what_was_not_logged(server):
    server.step("write", **SANDBOX, kind="sequential")
    server.step("write", **SANDBOX, kind="scattered")
    server.step("flush", **SANDBOX, **USERS)
    assert server.step("write", **SANDBOX, kind="changes") == USERS | {"puts": 100, "deletes": 100}
    logged = all_rows(server, **SANDBOX, **USERS)
    server.step("write", **SANDBOX, kind="unlogged")
    assert len(all_rows(server, **SANDBOX, **USERS)) == len(logged) + 1000 == 1900

    crash = server.step("crash", **SANDBOX)
    assert [crash[f"{name}_cells"] for name in ("logged", "replayed", "lost")] == [4200, 2200, 2000]
    assert {f["table"]: f["cells"] for f in crash["files"]} == {
        "sample_events": 2000,
        "sample_users": 200,
    }
    assert all_rows(server, **SANDBOX, **USERS) == logged
    events = server.ask("state", **SANDBOX)["events"]
    assert [(event["id"], event["kind"]) for event in events] == [(1, "flush"), (2, "recovery")]


def test_only_a_copy_of_the_served_store_crashes(tmp_path):
    with Server(tmp_path, "--controls") as server:
        server.step("write", kind="unlogged")
        server.step("write", kind="sequential")
        assert server.step("crash")["replayed_cells"] == 2000
        assert server.ask("state", table="sample_events")["table"]["summary"]["files"] == 0
        assert all_rows(server, **SANDBOX, **USERS) == all_rows(server, **USERS)
        server.step("write", **SANDBOX, kind="changes")
        server.step("crash", **SANDBOX)
    assert "1000 row(s)" in shell(tmp_path, "count 'sample_users'")


def test_a_table_of_the_users_own_gets_no_sample_rows(tmp_path):
    shell(tmp_path, "create 'sample_users', 'info'", "put 'sample_users', 'a', 'info:city', 'x'")
    with Server(tmp_path, "--controls") as server:
        for kind in "scattered", "changes":
            assert "not the inspector's" in server.step("write", 409, kind=kind)["error"]
        assert [row["cells"][0]["value"] for row in all_rows(server, **USERS)] == ["x"]


def test_without_controls_it_only_reads(tmp_path):
    with Server(tmp_path) as server:
        assert server.ask("state")["controls"] is False
        assert "--controls" in server.ask("state", 400, **SANDBOX)["error"]
        for path in STEPS:
            server.call(path, 403)


def test_no_path_answers_another_site(server):
    files = [f"/inspector/{path.name}" for path in (ROOT / "server/http/page").glob("*.[jcs]*")]
    routes = [("GET", path) for path in ["/", "/metrics", *files]]
    for method, path in routes + [("POST", path) for path in READS + STEPS]:
        response, _ = server.send(method, path)
        assert response.status in (200, 400), path
        assert "default-src 'none'" in response.getheader("Content-Security-Policy")
        for header in (
            {"Host": "other.test"},
            {"Origin": "http://other.test"},
            {"Sec-Fetch-Site": "cross-site"},
        ):
            status = 200 if path == "/" and "Sec-Fetch-Site" in header else 403  # A link to it.
            assert server.send(method, path, headers=header)[0].status == status, (path, header)


def test_under_kerberos_it_serves_only_metrics_that_name_no_table(tmp_path):
    # A keytab of one made-up key. The server needs no KDC until a client comes.
    names = b"".join(struct.pack(">H", len(n)) + n for n in (b"X.TEST", b"hbase", b"localhost"))
    entry = struct.pack(">H", 2) + names + struct.pack(">IIBHH", 1, 0, 1, 17, 16) + bytes(16)
    keytab = tmp_path / "keytab"
    keytab.write_bytes(struct.pack(">HI", 0x502, len(entry)) + entry)
    shell(tmp_path / "store", "create 'secret', 'f'")
    with Server(tmp_path / "store", "--keytab", keytab) as server:
        for path in [*READS, *STEPS, "/controls/reset", "/backup"]:
            assert "only /metrics" in server.call(path, 403)["error"]
        for path in "/", "/controls/requests":
            assert server.send("GET", path)[0].status == 403
        assert ("flushes_total",) in metrics(server)
        assert "secret" not in server.send("GET", "/metrics")[1]


def test_the_page_is_served_as_it_was_written(server):
    for path in (ROOT / "server/http/page").iterdir():
        url = "/" if path.name == "index.html" else f"/inspector/{path.name}"
        assert server.send("GET", url)[1] == path.read_text()


@pytest.mark.parametrize(
    ("path", "keys", "status", "words"),
    [
        (READS[0], {"count": 1000}, 400, "from 1 to 16"),
        (READS[0], {"store": "other"}, 400, "served, sandbox"),
        (READS[1], {}, 400, "'table' is missing"),
        (READS[1], {"table": "none"}, 404, "does not exist"),
        (READS[1], {"table": "<\\xFF"}, 400, "name"),
        (READS[1], USERS | {"start": "k" * 40_000}, 400, "32767"),
        (READS[2], USERS | {"row": ""}, 400, "empty|is 0"),
        (STEPS[1], USERS | {"region": 1}, 409, "no region 1"),
        (STEPS[4], USERS, 409, "too small"),
    ],
)
def test_errors_name_their_cause(server, path, keys, status, words):
    server.step("write", kind="changes")
    assert re.search(words, server.call(path, status, **keys)["error"])


def test_any_key_leads_back_to_its_row_and_long_values_are_cut(tmp_path):
    make_hostile_store(tmp_path)
    with Server(tmp_path) as server:
        hostile, long = all_rows(server, table="hostile")
        assert hostile["key"] == printable(HOSTILE_ROW)
        assert hostile["cells"][0]["timestamp"] == str(2**63 - 2)
        assert long["cells"][0]["value"] == "v" * 200 + "…"
        for row in hostile, long:
            assert server.ask("explain", table="hostile", row=row["key"])["cells_returned"] == 1


def test_answers_stay_small_with_10000_regions(tmp_path):
    make_large_store(tmp_path, 10_000)
    with Server(tmp_path) as server:
        state = server.ask("state", table="large", first=20_000, count=16)
        assert len(json.dumps(state)) < 64 << 10
        assert (state["table_count"], len(state["tables"])) == (121, 100)
        table = state["table"]
        assert (table["first_region"], table["regions"][-1]["end"]) == (9984, "")
        for figure, total in ("regions", 10_000), ("files", 100):
            assert sum(stretch[figure] for stretch in table["stretches"]) == total
        assert server.ask("state", match="ll119")["table"]["summary"]["name"] == "small119"


def test_metrics_parse_and_count_what_was_done(server):
    assert metrics(server)["flushes_total",] == 0
    server.step("write", kind="scattered")
    server.ask("rows", **USERS)
    before = metrics(server)
    assert before["table_memstore_bytes", "sample_users"] == before["memstore_bytes",] > 0
    flushed = server.step("flush", **USERS)["events"][0]["to"]["bytes"]
    server.step("split", **USERS)
    after = metrics(server)
    assert after["flush_bytes_total",] == flushed
    assert [after[name,] for name in ("flushes_total", "splits_total", "memstore_bytes")] == [
        1,
        1,
        0,
    ]
    of_table = ("table_regions", "table_writes_total", "table_reads_total")
    assert [after[name, "sample_users"] for name in of_table] == [2, 1000, 1]
    assert all(after[key] >= value for key, value in before.items() if key[0].endswith("_total"))

    documented = re.findall(r"`hblite_(\w+)`", (ROOT / "docs/inspector.md").read_text())
    assert set(documented) == {key[0] for key in after}
