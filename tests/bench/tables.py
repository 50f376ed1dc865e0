"""The benchmark's inputs: what they hold, how they are made, and how each tool is told to read them."""

import csv
import gzip
import shutil
import sqlite3
import subprocess
import zlib
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Literal

WEIR_TYPES = {"money": "decimal(9,2)", "real": "float", "timestamp": "timestamp"} | dict.fromkeys(
    ("words", "code", "each_code", "prefixed", "inches"), "text"
)
DUCKDB_TYPES = {"int": "BIGINT", "float": "DOUBLE", "text": "VARCHAR"}
FIXED_WIDTH = 20
ROWS_PER_FILE = 500
SQLITE_TYPES = {"int": "INTEGER", "float": "REAL"}


@dataclass(frozen=True)
class Table:
    rows: int
    columns: str
    """As generate.c takes them, with spaces between: `id=rising:100 note=words:8`."""
    sorted_by: tuple[str, ...] = ()
    style: Literal["plain", "quoted", "crlf", "bare", "bars", "ragged"] = "plain"
    form: Literal["csv", "csv.gz", "latin-1", "folder", "fixed", "db"] = "csv"
    """A db is a SQLite file with one table, `t`, whose primary key is its first column."""

    @property
    def types(self) -> dict[str, str]:
        pairs = (column.split(":")[0].split("=") for column in self.columns.split())
        return {name: WEIR_TYPES.get(kind, "int") for name, kind in pairs}

    @property
    def as_csv(self) -> "Table":
        return replace(self, form="csv")

    @property
    def settings(self) -> dict[str, object]:
        """What weir must be told beside the path and the columns."""
        needs: dict[str, dict[str, object]] = {
            "bars": {"delimiter": "||"},
            "ragged": {"fill_missing": True},
            "latin-1": {"encoding": "latin-1"},
            "fixed": {"type": "fixed_width_source", "widths": self.widths},
        }
        return needs.get(self.style, {}) | needs.get(self.form, {})

    @property
    def duckdb_options(self) -> dict[str, str]:
        needs = {"bars": {"delim": "'||'"}, "ragged": {"null_padding": "true"}, "latin-1": {"encoding": "'latin-1'"}}
        return needs.get(self.style, {}) | needs.get(self.form, {})

    @property
    def widths(self) -> dict[str, int]:
        return dict.fromkeys(self.types, FIXED_WIDTH)

    def sqlite_definition(self, name: str, key: bool) -> str:
        columns = [f"{column} {SQLITE_TYPES.get(kind, 'TEXT')}" for column, kind in self.types.items()]
        columns[0] += " PRIMARY KEY" * key
        return f"CREATE TABLE {name}({', '.join(columns)})"


def duckdb_reader(path: Path, types: dict[str, str], **changes: str) -> str:
    columns = ", ".join(f"'{name}': '{DUCKDB_TYPES.get(kind, kind)}'" for name, kind in types.items())
    usual = {"header": "true", "auto_detect": "false", "delim": "','", "quote": "'\"'", "escape": "'\"'"}
    options = ", ".join(f"{name}={value}" for name, value in (usual | changes).items())
    return f"read_csv({sql_text(path)}, {options}, columns={{{columns}}})"


def sql_text(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


class Files:
    """Makes each table's file when it is first asked for, and removes it when no workload needs it any more."""

    def __init__(self, folder: Path, seed: int) -> None:
        self.folder = folder
        self.seed = seed
        self.made: dict[Table, Path] = {}
        self.generator = folder / "generate"
        source = Path(__file__).with_name("generate.c")
        subprocess.run(["cc", "-O2", "-D_GNU_SOURCE", "-o", self.generator, source, "-lm"], check=True)

    def path(self, table: Table) -> Path:
        if table not in self.made:
            path = self.folder / f"{zlib.crc32(repr(table).encode()):08x}.{table.form}"
            makers = {"csv.gz": self._compress, "latin-1": self._encode, "folder": self._split, "db": self._load}
            makers.get(table.form, self._generate)(table, path)
            self.made[table] = path
        return self.made[table] / "*.csv" if table.form == "folder" else self.made[table]

    def keep_only(self, tables: Iterable[Table]) -> None:
        for table in self.made.keys() - {form for table in tables for form in (table, table.as_csv)}:
            path = self.made.pop(table)
            if table.form == "folder":
                shutil.rmtree(path)
            else:
                path.unlink()

    def _generate(self, table: Table, path: Path) -> None:
        seed = zlib.crc32(table.columns.encode(), self.seed)
        with path.open("wb") as file:
            style = "fixed" if table.form == "fixed" else table.style
            arguments = [str(table.rows), str(seed), style, *table.columns.split()]
            subprocess.run([self.generator, *arguments], stdout=file, check=True)

    def _compress(self, table: Table, path: Path) -> None:
        with self.path(table.as_csv).open("rb") as source, gzip.open(path, "wb", compresslevel=4) as target:
            shutil.copyfileobj(source, target)

    def _encode(self, table: Table, path: Path) -> None:
        with self.path(table.as_csv).open(encoding="utf-8") as source, path.open("w", encoding="latin-1") as target:
            shutil.copyfileobj(source, target)

    def _split(self, table: Table, path: Path) -> None:
        path.mkdir()
        with self.path(table.as_csv).open("rb") as source:
            header = next(source)
            for number, rows in enumerate(iter(lambda: b"".join(islice(source, ROWS_PER_FILE)), b"")):
                (path / f"{number:08}.csv").write_bytes(header + rows)

    def _load(self, table: Table, path: Path) -> None:
        with self.path(table.as_csv).open(encoding="utf-8", newline="") as file, closing(sqlite3.connect(path)) as db:
            rows = csv.reader(file)
            fields = ", ".join("nullif(?, '')" for _ in next(rows))
            db.execute(table.sqlite_definition("t", key=True))
            db.executemany(f"INSERT INTO t VALUES ({fields})", rows)
            db.commit()
