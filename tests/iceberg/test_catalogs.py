"""Each catalog against Iceberg's Java library or Hive's metastore, and Java as a writer."""

import hashlib
import hmac
import http.client
import http.server
import os
import re
import subprocess
import threading
import urllib.parse

import pytest
from lake import JVM, rows_of, scan

import hblite.iceberg
from hblite.iceberg import JobError

APPEND = "iceberg.table.upsert-mode-enabled = false\n"
SCHEMA = {
    "type": "struct",
    "fields": [
        {"id": 1, "name": "rowkey", "type": "string", "required": True},
        {"id": 2, "name": "f_v", "type": "string", "required": False},
    ],
}


def use_sql(lake, java):
    lake.catalog |= {"type": "jdbc", "uri": f"jdbc:sqlite:{lake.folder}/catalog.db"}


def use_rest(lake, java):
    use_sql(lake, java)
    lake.catalog = {"type": "rest", "uri": f"http://127.0.0.1:{java.do('serve_rest', lake)}"}


def follow_changes(lake, read_by_java):
    """Creation, evolution, rewrites, upkeep, a branch and recreation."""

    def check(name="default.t", branch="main"):
        assert rows_of(lake.table(name), branch) == read_by_java(name, branch) == scan(lake.t)

    sink = """iceberg.table.partition-keys = "bucket(rowkey, 2)"
        iceberg.table.auto-create-props.history.expire {
            max-snapshot-age-ms = 1, min-snapshots-to-keep = 2 }\n"""
    for step in range(10):
        lake.put(range(6 * step, 6 * step + 6))
        if step in (1, 9):
            lake.put([step], "new", f"g:c{step}")
            lake.t.delete(f"k{step + 1:05}")
        lake.run(sink)
    check()
    assert len(lake.table().snapshots()) <= 3
    assert len(lake.live_files()) < 10
    for value in "bc":
        lake.put([3], value)
        lake.run("namespace = other, iceberg.table.commit-branch = audit")
    check("other.t", "audit")
    lake.run("schema_save_mode = RECREATE_SCHEMA")
    check()
    assert len(lake.table().snapshots()) == 1


@pytest.mark.parametrize("use", [lambda *_: None, use_sql, use_rest], ids=["hadoop", "sql", "rest"])
def test_java_reads_through_the_same_catalog(lake, java, use):
    use(lake, java)
    follow_changes(lake, lambda name, branch: java.rows(lake, name, branch=branch))


def test_hive(lake, java):
    command = [*JVM, "-cp", os.environ["HBLITE_HIVE_CLASSPATH"], "hblite.iceberg.Metastore"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [*command, f"file://{lake.folder}/lake"], cwd=lake.folder, **pipes
    ) as hive:
        port = next(line.split()[1] for line in hive.stdout if line.startswith("port "))
        lake.catalog = {"type": "hive", "uri": f"thrift://127.0.0.1:{port}"}
        follow_changes(
            lake,
            lambda name, branch: java.rows(
                lake, metadata=lake.table(name).metadata_location, branch=branch
            ),
        )


@pytest.mark.usefixtures("java")  # Which keeps it out of the short run.
def test_files_in_s3(lake):
    """On moto, which only imitates S3."""
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    try:
        endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        s3 = boto3.client("s3", endpoint_url=endpoint)
        s3.create_bucket(Bucket="lake")
        lake.catalog = {
            "type": "sql",
            "uri": "sqlite:///catalog.db",
            "warehouse": "s3://lake/w",
            "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
            "s3.endpoint": endpoint,
            "s3.region": "us-east-1",
            "s3.path-style-access": "true",
            "s3.access-key-id": "none",
            "s3.secret-access-key": "none",
        }
        follow_changes(lake, lambda *_: scan(lake.t))
        listing = s3.list_objects_v2(Bucket="lake", Prefix="w/default/t/data/")["Contents"]
        assert {f"s3://lake/{each['Key']}" for each in listing if each["Size"]} == lake.live_files()
    finally:
        server.stop()


def signature(request, body, secret):
    """By AWS's description of Signature Version 4."""
    scope, names = re.search(
        "Credential=KEY/(.*?), SignedHeaders=(.*?),", request.headers["Authorization"]
    ).groups()
    path, _, query = request.path.partition("?")
    canonical = [request.command, urllib.parse.quote(path), "&".join(sorted(query.split("&")))]
    canonical += [f"{name}:{request.headers[name]}" for name in names.split(";")]
    canonical += ["", names, hashlib.sha256(body).hexdigest()]
    digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
    key = f"AWS4{secret}".encode()
    for part in [
        *scope.split("/"),
        f"AWS4-HMAC-SHA256\n{request.headers['X-Amz-Date']}\n{scope}\n{digest}",
    ]:
        key = hmac.digest(key, part.encode(), "sha256")
    return scope.partition("/")[2], key.hex()


@pytest.fixture
def gateway(lake, java):
    """Before the REST catalog: checks signatures, and can lose the answer to a commit."""
    use_rest(lake, java)
    backend = lake.catalog["uri"].removeprefix("http://")

    class Handler(http.server.BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            scope, expected = signature(self, body, "SECRET")
            server.scopes.add(scope)
            status, answer = 403, b"{}"
            if self.headers["Authorization"].endswith(f"Signature={expected}"):
                connection = http.client.HTTPConnection(backend)
                connection.request(self.command, self.path, body)
                with connection.getresponse() as response:
                    status, answer = response.status, response.read()
                connection.close()
            if b"add-snapshot" in body and server.losses:
                server.losses -= 1
                return
            self.send_response(status)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        do_GET = do_HEAD = do_POST = do_DELETE = forward

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.scopes, server.losses = set(), 0
        threading.Thread(target=server.serve_forever).start()
        lake.catalog |= {
            "uri": f"http://127.0.0.1:{server.server_port}",
            "rest.sigv4-enabled": "true",
            "rest.signing-name": "s3tables",
            "rest.signing-region": "eu-north-1",
            "rest.access-key-id": "KEY",
            "rest.secret-access-key": "SECRET",
        }
        yield server
        server.shutdown()


def test_sigv4_and_a_lost_answer(lake, gateway):
    for number in range(3):
        lake.put([number])
        gateway.losses = int(number < 2)
        lake.run(APPEND)
        assert gateway.losses == 0
    assert rows_of(lake.table()) == scan(lake.t)
    assert gateway.scopes == {"eu-north-1/s3tables/aws4_request"}
    lake.catalog["rest.secret-access-key"] = "WRONG"
    with pytest.raises(Exception, match="403"):
        lake.run(APPEND)


@pytest.mark.parametrize("codec", ["none", "gzip"])
def test_java_and_the_sink_take_turns_on_a_hadoop_table(lake, java, codec):
    java.do("create", lake, schema=SCHEMA, properties={"write.metadata.compression-codec": codec})
    metadata, foreign = lake.folder / "lake/default/t/metadata", []
    for number in range(3):
        lake.put([number, 0], str(number))
        lake.run()
        assert (metadata / "version-hint.text").read_text() == str(2 * number + 2)
        assert not (metadata / ".version-hint.text.crc").exists()
        foreign.append({"rowkey": f"java{number}"})
        java.do("append", lake, row=foreign[-1])
    assert java.rows(lake) == rows_of(lake.table()) == scan(lake.t) + foreign


def test_java_and_the_sink_race_on_a_hadoop_table(lake, java):
    java.do("create", lake, schema=SCHEMA, properties={"commit.retry.num-retries": "100"})
    foreign, stop = [{"rowkey": f"java{number:02}"} for number in range(30)], threading.Event()
    job = lake.job(APPEND, env="job.mode = STREAMING, checkpoint.interval = 1")
    sink = threading.Thread(target=hblite.iceberg.run, args=(job, stop))
    sink.start()
    try:
        for number, row in enumerate(foreign):
            lake.put([number])
            java.do("append", lake, row=row)
    finally:
        stop.set()
        sink.join()
    lake.run(APPEND)
    assert java.rows(lake) == lake.rows() == scan(lake.t) + foreign


@pytest.mark.parametrize("mode", ["", APPEND])
def test_after_compaction_and_expiry_by_java_the_sink_goes_on(lake, java, check, mode):
    for number in range(3):
        lake.put([number])
        lake.run(mode)
    java.do("compact", lake)
    java.do("expire", lake)
    assert len(lake.table().snapshots()) == 1
    lake.put([3] if mode else [1, 3], "b")
    (before,) = lake.feed.subscriptions()
    lake.run(mode)
    check(scan(lake.t))
    assert [each.name for each in lake.feed.subscriptions()] == [before.name]


def test_a_rewrite_keeps_out_a_row_that_java_deleted_by_position(lake, java, check):
    lake.put(range(3))
    lake.run()
    java.do("delete_position", lake, position=0)
    lake.put([1], "b")
    lake.run()
    check([row for row in scan(lake.t) if row["rowkey"] != "k00000"])


def test_equality_deletes_are_refused_or_dropped(lake, java, check):
    lake.put(range(3))
    lake.run()
    java.do("delete_equal", lake, row={"rowkey": "k00000"})
    lake.put([1], "b")
    with pytest.raises(JobError, match="has equality deletes"):
        lake.run()
    lake.run("data_save_mode = DROP_DATA")
    check(scan(lake.t))


def test_format_version_1_is_refused(lake, java):
    java.do("create", lake, schema=SCHEMA, properties={"format-version": "1"})
    with pytest.raises(JobError, match="format-version is 1"):
        lake.run()
