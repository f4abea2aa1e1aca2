"""An encrypted table's rows never reach the disk in clear, and no change to a file passes."""

import base64
import json
import os
import random
from pathlib import Path

import pytest

from command import Nunatak, wait_until

SECRET = b"secret"
IN_CLEAR = {
    "write.parquet.compression-codec": "uncompressed",
    "write.avro.compression-codec": "uncompressed",
    "write.manifest.compression-codec": "uncompressed",
}
TAMPERED = "cannot be decrypted"


def key_line(name="main", size=32):
    return f"{name} {base64.b64encode(os.urandom(size)).decode()}\n"


class Vault(Nunatak):
    """Runs the command with the key file `keys`."""

    def __init__(self, folder):
        super().__init__(folder)
        self.keys = folder / self.file("keys", "# Master keys\n" + key_line("other") + key_line())
        self.without_keys = Nunatak(folder)

    def start(self, *arguments, **options):
        return super().start("-o", f"encryption.key-file={self.keys}", *arguments, **options)

    def create(self, properties=None, clauses=""):
        """Nothing is compressed, so that whatever is in clear would show."""
        given = {"encryption.key-id": "main", **IN_CLEAR, **(properties or {})}
        pairs = ", ".join(f"'{key}' = '{value}'" for key, value in given.items())
        columns = "id long, part string, text string"
        self.sql(
            f"CREATE NAMESPACE db; CREATE TABLE db.t ({columns}) {clauses} TBLPROPERTIES ({pairs})"
        )

    def sql(self, *statements):
        self.run("sql", ";".join(statements))

    def metadata_path(self):
        return max(self.warehouse.glob("db/t/metadata/*.metadata.json"))

    def metadata(self):
        return json.loads(self.metadata_path().read_text())

    def assert_nothing_in_clear(self):
        for path in self.stored_files():
            content = path.read_bytes()
            assert SECRET not in content + bytes(path.relative_to(self.warehouse)), path
            assert path.suffix == ".json" or content[:4] in (b"PARE", b"AGS1"), path


def insert(first, end):
    return (
        f"INSERT INTO db.t SELECT i, 'secret' || i % 2, 'secret ' || i"
        f" FROM range({first}, {end}) r(i)"
    )


@pytest.fixture
def vault(tmp_path):
    return Vault(tmp_path)


@pytest.mark.parametrize(
    ("file_format", "mode", "key_length"),
    [
        ("parquet", "merge-on-read", 16),
        ("avro", "merge-on-read", 24),
        ("parquet", "copy-on-write", 32),
    ],
)
def test_every_operation_leaves_nothing_in_clear(vault, file_format, mode, key_length):
    properties = {f"write.{command}.mode": mode for command in ("delete", "update", "merge")}
    properties |= {"write.format.default": file_format, "encryption.data-key-length": key_length}
    properties["write.parquet.bloom-filter-enabled.column.text"] = "true"
    vault.create(properties, "PARTITIONED BY (part)")
    vault.sql(
        insert(0, 10),
        insert(10, 20),
        "DELETE FROM db.t WHERE id IN (1, 12)",
        "UPDATE db.t SET text = 'secret update' WHERE id = 2",
        "MERGE INTO db.t t USING (SELECT 3 id, 'secret1' part, 'secret merge' AS text) s"
        " ON t.id = s.id WHEN MATCHED THEN UPDATE SET *",
        "CALL system.compute_table_stats('db.t')",
    )
    fix = vault.file("fix.csv", "id,part,text\n4,secret0,secret upsert\n")
    vault.run("load", "db.t", fix, "--mode", "upsert", "--key", "id")
    before = vault.json("sql", "SELECT *, _row_id FROM db.t ORDER BY id")
    assert [row["id"] for row in before] == [i for i in range(20) if i not in (1, 12)]
    assert [row["text"][7:] for row in before[1:4]] == ["update", "merge", "upsert"]

    vault.sql(
        "CALL system.rewrite_position_delete_files('db.t', options => map('rewrite-all', 'true'))",
        "CALL system.rewrite_manifests('db.t')",
    )
    vault.run("copy", "db.t", "db.twin")
    vault.sql("CALL system.rewrite_data_files('db.t', 'sort', 'id', map('rewrite-all', 'true'))")
    vault.assert_nothing_in_clear()
    vault.sql("CALL system.expire_snapshots('db.t', now())")
    vault.run("maintain", "db.t")

    for table in ("db.t", "db.twin"):
        assert vault.json("sql", f"SELECT *, _row_id FROM {table} ORDER BY id") == before
        assert "warning" not in vault.text("check", table, "--deep")
    assert vault.ids("db.twin", "--where", "text = 'secret 7'") == [7]
    metadata = vault.metadata()
    assert len(metadata["encryption-keys"]) == 1 + len(metadata["snapshots"]) == 2
    assert {row["key_metadata"] for row in vault.json("sql", "FROM db.t.files")} == {""}
    vault.sql("DROP TABLE db.t PURGE")
    assert not [path for path in vault.stored_files() if "/db/t/" in str(path)]


@pytest.mark.parametrize("file_format", ["parquet", "avro"])
def test_files_of_many_blocks_and_pages(vault, file_format):
    sizes = {"write.parquet.page-row-limit": 1000, "write.parquet.row-group-limit": 60_000}
    vault.create({"write.format.default": file_format, **sizes})
    vault.sql(insert(0, 150_000))

    assert vault.ids("db.t") == list(range(150_000))
    found = vault.json("scan", "db.t", "--where", "id IN (5, 70001, 149999)", "--columns", "text")
    assert [row["text"] for row in found] == ["secret 5", "secret 70001", "secret 149999"]


def test_a_moved_copy_opens_with_the_key(vault):
    vault.create()
    vault.sql(insert(0, 3))
    (vault.warehouse / "db" / "t").rename(vault.folder / "moved")

    assert vault.ids("./moved", "--moved") == [0, 1, 2]


@pytest.mark.parametrize(
    ("file_format", "pattern"),
    [
        ("parquet", "data/*.parquet"),
        ("avro", "data/*.avro"),
        ("parquet", "data/*.puffin"),
        ("parquet", "metadata/*-m0.avro"),
        ("parquet", "metadata/snap-*"),
    ],
)
def test_no_change_to_a_file_passes(vault, file_format, pattern):
    vault.create({"write.format.default": file_format, "write.delete.mode": "merge-on-read"})
    vault.sql(insert(0, 50), "DELETE FROM db.t WHERE id = 7")
    rows = vault.text("scan", "db.t")
    path = max(vault.warehouse.glob(f"db/t/{pattern}"), key=lambda one: one.stat().st_mtime_ns)
    genuine = path.read_bytes()

    def flipped(place, bits=1):
        changed = bytearray(genuine)
        changed[place] ^= bits
        return changed

    changes = [flipped(place) for place in (0, 5, 9, 40, -1, -6, -12)]
    changes += [genuine[:-1], genuine + b"\0", b""]
    if path.suffix == ".parquet":  # The cipher becomes the one that does not authenticate pages.
        changes.append(flipped(-8 - int.from_bytes(genuine[-8:-4], "little") + 1, 0x30))
    for changed in changes:
        path.write_bytes(changed)
        message = vault.error("scan", "db.t")
        assert path.name in message
        assert TAMPERED in message

    # A scan does not read every byte of a Parquet file.
    for place in random.Random(1).sample(range(len(genuine)), 6):
        path.write_bytes(flipped(place))
        done = vault.attempt("scan", "db.t")
        assert TAMPERED in done.stderr or (path.suffix, done.stdout.decode()) == (".parquet", rows)


def test_files_cannot_be_swapped(vault):
    vault.create()
    vault.sql(insert(10, 20), insert(20, 30))
    vault.sql("CREATE TABLE db.plain AS FROM db.t LIMIT 10")
    first, second = vault.warehouse.glob("db/t/data/*")

    for other in (second, next(vault.warehouse.glob("db/plain/data/*"))):
        first.write_bytes(other.read_bytes())
        assert TAMPERED in vault.error("scan", "db.t")


def test_changed_metadata_is_noticed(vault):
    vault.create()
    vault.sql(insert(0, 3))
    genuine = vault.metadata_path().read_text()
    files = vault.stored_files()

    def error_after(old, new, *arguments):
        assert old in genuine
        vault.metadata_path().write_text(genuine.replace(old, new))
        return vault.error(*arguments)

    scan = ("scan", "db.t")
    assert "encryption-keys was changed" in error_after('STAMP":"1', 'STAMP":"2', *scan)
    assert "lacks the key" in error_after('"encryption-keys"', '"keys"', *scan)
    assert "has lost its property" in error_after("encryption.key-id", "x", "sql", insert(3, 4))
    assert vault.stored_files() == files


def test_without_the_right_key_nothing_is_read_or_changed(vault):
    vault.create()
    vault.sql(insert(0, 3), insert(3, 6))
    files = vault.stored_files()
    statements = [
        "FROM db.t",
        insert(6, 9),
        "DELETE FROM db.t",
        "CALL system.expire_snapshots('db.t', now())",
        "CALL system.remove_orphan_files('db.t', now(), allow_short_retention => true)",
        "CALL system.rotate_encryption_key('db.t')",
        "DROP TABLE db.t PURGE",
    ]
    genuine = vault.keys.read_text()

    vault.keys.write_text(key_line())
    for statement in statements:
        assert "has no key manager" in vault.without_keys.error("sql", statement)
        assert "keys has the wrong key" in vault.error("sql", statement)
    vault.keys.write_text(key_line("other"))
    assert "master key 'main'" in vault.error("scan", "db.t")
    vault.keys.write_text(genuine + key_line(size=31))
    message = vault.error("scan", "db.t")
    assert "line 4" in message
    assert not any(word in message for word in vault.keys.read_text().split() if len(word) > 20)
    azure = ("-o", "encryption.kms-type=azure")
    assert "'azure' is not supported" in vault.without_keys.error(*azure, "scan", "db.t")
    assert vault.stored_files() == files


def test_rotation_retires_the_old_master_key(vault):
    vault.create()
    vault.sql(insert(0, 2))
    old = vault.metadata()
    newer = key_line()

    vault.keys.write_text(vault.keys.read_text() + newer)
    vault.sql("CALL system.rotate_encryption_key('db.t')")
    vault.keys.write_text(newer)
    vault.sql(insert(2, 4))

    assert vault.ids("db.t") == [0, 1, 2, 3]
    assert vault.ids("db.t", "--snapshot", old["current-snapshot-id"]) == [0, 1]
    sealed_by = {
        key["key-id"]: key["encrypted-by-id"] for key in vault.metadata()["encryption-keys"]
    }
    assert len({sealed_by[one["key-id"]] for one in vault.metadata()["snapshots"]}) == 2


def test_racing_writers_and_rotations_lose_no_key(vault):
    vault.create()
    rotate = "CALL system.rotate_encryption_key('db.t')"
    scripts = [f"{insert(i, i + 1)}; {rotate}; {insert(i + 4, i + 5)}" for i in range(4)]

    for writer in [vault.start("sql", script) for script in scripts]:
        assert writer.communicate() and writer.returncode == 0

    assert vault.ids("db.t") == list(range(8))
    vault.run("check", "db.t")


def test_check_does_not_take_a_missing_key_for_damage(vault):
    vault.create()
    vault.sql(insert(0, 3))
    vault.keys.write_text(key_line())

    for user, words in [(vault.without_keys, "no key manager"), (vault, "the wrong key")]:
        message = user.error("check", "db.t")
        assert words in message and "damaged" not in message


def test_a_deep_check_finds_changed_statistics(vault):
    vault.create()
    vault.sql(insert(0, 3), "CALL system.compute_table_stats('db.t')")
    (path,) = vault.warehouse.glob("db/t/metadata/*.stats")
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)

    assert TAMPERED in vault.text("check", "db.t", "--deep")


@pytest.mark.parametrize("prefix", ["", "table-default."])
def test_a_master_key_given_to_the_catalog_is_not_ignored(vault, prefix):
    rows = vault.file("rows.csv", "text\nsecret\n")

    message = vault.error("load", "db.t", rows, "-o", f"{prefix}encryption.key-id=main")

    assert "give each new table the property" in message
    assert not vault.stored_files()


def test_what_would_leave_rows_in_clear_is_refused(vault):
    vault.create(clauses="PARTITIONED BY (part)")
    vault.sql(
        insert(0, 2), "CREATE TABLE db.plain TBLPROPERTIES ('format-version' = 3) AS SELECT 1 id"
    )
    create = "CREATE TABLE db.u (id long) TBLPROPERTIES"
    refusals = {
        "ALTER TABLE db.t UNSET TBLPROPERTIES ('encryption.key-id')": "never changed or removed",
        "ALTER TABLE db.t SET TBLPROPERTIES ('encryption.key-id' = 'other')": "never changed",
        "ALTER TABLE db.plain SET TBLPROPERTIES ('encryption.key-id' = 'main')": "is created",
        f"{create} ('encryption.key-id' = 'main', 'format-version' = '2')": "format-version 3",
        f"{create} ('encryption.keyid' = 'main')": "'encryption.keyid' is not supported",
        f"{create} ('encryption.data-key-length' = '20')": "16, 24 or 32",
        "CALL system.add_files('db.t', '`parquet`.`warehouse/db/plain/data`')": "are in clear",
        "CALL system.compute_partition_stats('db.t')": "not supported on an encrypted table",
        "ALTER TABLE db.t SET TBLPROPERTIES ('write.format.default' = 'orc');"
        + insert(2, 3): "ORC files cannot be encrypted",
    }

    for statement, words in refusals.items():
        assert words in vault.error("sql", statement)
    vault.sql("DROP TABLE db.plain PURGE")
    vault.assert_nothing_in_clear()


def spilled_by(process, folder):
    """The start of each file below the folder that the process has open, with or without a name."""
    contents = []
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        try:
            if link.readlink().is_relative_to(folder):
                with link.open("rb") as file:
                    contents.append(file.read(16 << 20))
        except OSError:
            continue
    return b"".join(contents)


@pytest.mark.parametrize("spiller", ["standard input", "sorted write", "query"])
def test_spill_files_are_encrypted(vault, spiller):
    scratch = vault.folder / "scratch"
    scratch.mkdir()
    vault.create()
    vault.sql("ALTER TABLE db.t WRITE ORDERED BY text")
    # What does not compress, DuckDB spills as it is.
    many = "SELECT i, 'p', 'secret' || md5(i::text) || sha256(i::text) t FROM range({}) r(i)"
    arguments, rows = {
        "standard input": (["load", "db.t", "-", "--format", "csv"], 100_000),
        "sorted write": (["sql", f"INSERT INTO db.t {many.format(200_000)}"], 200_000),
        "query": (["sql", f"{many.format(500_000)} ORDER BY t", "--format", "csv"], 0),
    }[spiller]
    variables = os.environ | {"TMPDIR": str(scratch)}

    def has_spilled():
        content = spilled_by(process, scratch)
        assert SECRET not in content
        return len(content) - content.count(0) > 1 << 20

    with vault.start("--memory", "16MB", *arguments, env=variables) as process:
        if spiller == "standard input":
            process.stdin.write(b"id,part,text\n" + b"1,secret,secret\n" * rows)
            process.stdin.flush()
        assert wait_until(has_spilled, process)
        out, error = process.communicate()

    assert process.returncode == 0, error
    assert len(vault.ids("db.t")) == rows
    if spiller == "query":
        texts = [line.split(b",")[2] for line in out.splitlines()[1:]]
        assert texts == sorted(texts)
        assert len(set(texts)) == 500_000
