"""Job files, and the command."""

import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from lake import SINK, scan

import hblite.testing
from hblite.iceberg import JobError, job

CARRIED_OVER = """
env {
  parallelism = 1
  job.mode = "STREAMING"
  checkpoint.interval = 5000
}
source {
  hblite {
    plugin_output = "rows"
    store = "hbase+rpc://127.0.0.1:16020"
    tables = ["sales:*", {table = "t", columns {id {from = ":key", type = INT}}}]
    columns { id = ":key", "caf\\u00e9.au" = "f:007" }
  }
}
transform {
}
sink {
  Iceberg {
    plugin_input = "rows"  // As SeaTunnel joins them.
    catalog_name="lake"
    iceberg.catalog.config={
      "type"="rest"
      uri: "http://127.0.0.1:8181"
      warehouse: "arn:aws:s3tables:eu-north-1:1:bucket/b"
      rest.sigv4-enabled: "true"
      "rest.signing-name": s3tables
      rest { secret-access-key = 0123.10 }
    }
    namespace="${database_name}_test"
    table="${schema_name:edge}_${table_name}"
    iceberg.table.write-props={
      write.format.default="parquet"
      write.target-file-size-bytes=536870912
    }
    "iceberg.table.primary-keys"="${primary_key}"
    iceberg.table.partition-keys="bucket(id, 4)"
    iceberg.table.upsert-mode-enabled=true
    iceberg { table { schema-evolution-enabled=true } }
    data_save_mode = custom_processing
    custom_sql = "delete from ${schema_name:edge}_${table_name} where id = 'x';"
    case_sensitive=true
  }
}
"""


@pytest.mark.parametrize("start, ending", [("", "\n"), ("\ufeff", "\r\n"), ("\n\n", " \n\n")])
def test_a_seatunnel_block_carries_over(tmp_path, start, ending):
    (tmp_path / "job").write_bytes((start + CARRIED_OVER.replace("\n", ending)).encode())
    read = job.read(tmp_path / "job")
    assert (read.streaming, read.interval_seconds, read.threads) == (True, 5, 1)
    assert read.catalog.kind == "rest"
    assert read.catalog.properties["rest.signing-name"] == "s3tables"
    assert read.catalog.properties["client.secret-access-key"] == "0123.10"
    route = read.route("sales:orders")
    assert route.target == ("sales_test", "edge_orders")
    assert [column[:2] for column in route.mapping.columns] == [
        ("id", ":key"),
        ("café.au", "f:007"),
    ]
    assert route.write_props["write.target-file-size-bytes"] == "536870912"
    assert (route.upsert, route.keys, route.evolves) == (True, ("id",), True)
    assert [column.type for column in read.route("t").mapping.columns] == ["INT"]
    assert read.route("other") is None


@pytest.mark.parametrize(
    "part, text, message",
    [
        ("env", "job.mod = BATCH", "job.mod is not a supported option. Did you mean job.mode"),
        ("env", "job.mode = FAST", "job.mode must be one of BATCH, STREAMING, not 'FAST'"),
        ("env", "checkpoint.interval = 5s", "checkpoint.interval must be a whole number"),
        ("env", "parallelism = 0", "parallelism must be a whole number from 1"),
        ("env", "a = [", "line [0-9]+, column"),
        ("source", "tables = [u]", "table or tables"),
        ("source", "table = null", "table or tables"),
        ("source", 'store = ""', "store is needed"),
        ("source", "store = nowhere", "There is no store in .*nowhere"),
        ("source", "table = u", "The store has no table u"),
        ("source", 'table = "u*"', "no table like default:u"),
        ("source", "columns = [a]", "columns must be a block"),
        ("source", "columns { a { type = INT } }", "In column a, from must be"),
        ("source", 'columns { a { from = "f:a", typ = INT } }', "Did you mean type"),
        ("source", 'columns { a { from = "f:a", type = NUMBER } }', "NUMBER"),
        ("source", "other_columns = WORDS", "WORDS"),
        ("sink", "table = ${table_name}", "A placeholder goes in quotes"),
        ("sink", 'table = "${tabel_name}"', r"\$\{tabel_name\} has no value here"),
        ("sink", 'table = "../t"', "cannot be the name of a folder"),
        ("sink", "}\nIceberg {", "two Iceberg blocks"),
        ("sink", "}\nConsole {", "not Iceberg, Console"),
        ("sink", "iceberg.table.write-prop.a = 1", "Did you mean iceberg.table.write-props"),
        ("sink", "iceberg.table.upsert-mode-enabled = 1", "must be true or false"),
        ("sink", "iceberg.table.primary-keys = f_v", "primary-keys = 'f_v' is not supported"),
        ("sink", "hadoop.config { fs.defaultFS = x }", "hadoop.config is not supported"),
        ("sink", "kerberos_principal = x", "kerberos_principal is not supported"),
        ("sink", "iceberg.catalog.config.type = glue", "catalog 'glue' is not supported"),
        ("sink", "iceberg.catalog.config.type = hive", "uri is needed for type hive"),
        ("sink", "iceberg.catalog.config.s3.sse.type = kms", "s3.sse.type is not supported"),
        ("sink", 'iceberg.catalog.config.warehouse = "hdfs:///w"', "must be a local folder"),
        ("sink", "iceberg.table.write-props.write.format.default = orc", "orc is not supported"),
        ("sink", "iceberg.table.write-props.write.fast = true", "write.fast is not supported"),
        ("sink", "iceberg.table.write-props.write.target-file-size-bytes = 1MB", "a positive"),
        ("sink", "iceberg.table.auto-create-props.format-version = 3", "it must be 2"),
        ("sink", 'iceberg.table.partition-keys = "day(when)"', "names nothing"),
        ("sink", 'iceberg.table.partition-keys = "day(rowkey)"', "of type string"),
        ("sink", 'iceberg.table.partition-keys = "bucket(rowkey)"', r"as day\(c\)"),
        ("sink", 'iceberg.table.partition-keys = "rowkey, ROWKEY"', "overlaps rowkey"),
        ("sink", "data_save_mode = CUSTOM_PROCESSING", "go together"),
        ("sink", 'data_save_mode = CUSTOM_PROCESSING, custom_sql = "drop t"', "must be DELETE"),
        ("sink", 'data_save_mode = CUSTOM_PROCESSING, custom_sql = "delete from u"', "from u, but"),
    ],
)
def test_a_mistake_is_refused_by_name(lake, part, text, message):
    with pytest.raises(JobError, match=message):
        lake.run(**{part: text})
    assert not (lake.folder / "lake").exists()
    assert not (lake.folder / "nowhere").exists()
    assert lake.feed.subscriptions() == []


def test_a_mutated_job_is_read_or_refused(tmp_path):
    dice, refused = random.Random(1), 0
    pieces = [*'{}[]"=:,.$*\n\\', "null", "${x}", "${?x}", "{}", "[]", "1", "é", "\0"]
    for _ in range(300):
        text, at = CARRIED_OVER, dice.randrange(len(CARRIED_OVER))
        text = text[:at] + dice.choice(pieces) + text[at + dice.choice([0, 1, 9]) :]
        (tmp_path / "job").write_text(text)
        try:
            job.read(tmp_path / "job")
        except JobError:
            refused += 1
    assert 100 < refused < 300


def test_many_tables_go_to_their_own(lake, check):
    shell = [hblite.testing.COMMAND, "shell", lake.folder / "store"]
    lake.store.close()
    script = "create_namespace 'n'\ncreate 'n:t', 'f'\ncreate 'n:u.1', 'f'\ncreate 'left', 'f'\n"
    subprocess.run(shell, input=script, text=True, check=True, capture_output=True)
    lake.store.open()
    for name in ("t", "n:t", "n:u.1"):
        lake.store.table(name).put("k", {"f:v": name})
    source = 'table = null, tables = [t, "n:*"]'
    with pytest.raises(JobError, match="Two tables cannot go into one"):
        lake.run(source=source)
    lake.run('namespace = "${database_name}_db", table = "${table_name}"', source)
    check(scan(lake.t), "default_db.t")
    check(scan(lake.store.table("n:t")), "n_db.t")
    assert lake.rows("n_db.u.1") == [{"rowkey": "k", "f_v": "n:u.1"}]
    assert len(list((lake.folder / "lake").glob("*/*"))) == 3


def test_the_command_says_what_went_wrong(lake):
    lake.t.put("k", {"f:v": b"\xff"})
    lake.store.close()
    done = subprocess.run([*SINK, lake.job()], capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert re.fullmatch("hblite: t -> default.t: .*f:v.*\n", done.stderr)


def test_a_missing_extra_gives_the_command_to_install_it():
    hide = "import sys; sys.modules['pyiceberg'] = None; import hblite.__main__ as m; m.main()"
    done = subprocess.run(
        [sys.executable, "-c", hide, *SINK[-1:], "job"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 1
    assert done.stderr == "hblite: iceberg needs pyiceberg. Run: pip install 'hblite[iceberg]'\n"


def test_the_example():
    demo = Path(__file__).parents[2] / "examples/iceberg/demo.py"
    output = subprocess.check_output([sys.executable, demo], text=True)
    assert [" ".join(line.split()) for line in output.splitlines()[-5:-1]] == [
        "sensor time celsius m_note",
        "attic 2027-01-01 23:50:00 4.5 None",
        "attic 2027-01-02 00:00:00 4.0 was 85",
        "cellar 2027-01-02 00:10:00 9.5 None",
    ]
