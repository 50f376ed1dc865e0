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
from pathlib import Path
from typing import Literal

WEIR_TYPES = {"money": "decimal(9,2)", "real": "float", "timestamp": "timestamp"} | dict.fromkeys(
    ("words", "code", "each_code", "prefixed"), "text"
)
DUCKDB_TYPES = {"int": "BIGINT", "float": "DOUBLE", "text": "VARCHAR"}
FIXED_WIDTH = 20
SQLITE_TYPES = {"int": "INTEGER", "float": "REAL"}


@dataclass(frozen=True)
class Table:
    rows: int
    columns: str
    """As generate.c takes them, with spaces between: `id=rising:100 note=words:8`."""
    sorted_by: tuple[str, ...] = ()
    style: Literal["plain", "quoted", "crlf"] = "plain"
    form: Literal["csv", "csv.gz", "fixed", "db"] = "csv"
    """A db is a SQLite file with one table, `t`, whose primary key is its first column."""

    @property
    def types(self) -> dict[str, str]:
        pairs = (column.split(":")[0].split("=") for column in self.columns.split())
        return {name: WEIR_TYPES.get(kind, "int") for name, kind in pairs}

    @property
    def as_csv(self) -> "Table":
        return replace(self, form="csv")

    @property
    def widths(self) -> dict[str, int]:
        return dict.fromkeys(self.types, FIXED_WIDTH)

    def sqlite_definition(self, name: str, key: bool) -> str:
        columns = [f"{column} {SQLITE_TYPES.get(kind, 'TEXT')}" for column, kind in self.types.items()]
        columns[0] += " PRIMARY KEY" * key
        return f"CREATE TABLE {name}({', '.join(columns)})"


def duckdb_reader(path: Path, types: dict[str, str]) -> str:
    columns = ", ".join(f"'{name}': '{DUCKDB_TYPES.get(kind, kind)}'" for name, kind in types.items())
    options = "header=true, auto_detect=false, delim=',', quote='\"', escape='\"'"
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
            {"csv.gz": self._compress, "db": self._load}.get(table.form, self._generate)(table, path)
            self.made[table] = path
        return self.made[table]

    def keep_only(self, tables: Iterable[Table]) -> None:
        for table in self.made.keys() - {form for table in tables for form in (table, table.as_csv)}:
            self.made.pop(table).unlink()

    def _generate(self, table: Table, path: Path) -> None:
        seed = zlib.crc32(table.columns.encode(), self.seed)
        with path.open("wb") as file:
            style = "fixed" if table.form == "fixed" else table.style
            arguments = [str(table.rows), str(seed), style, *table.columns.split()]
            subprocess.run([self.generator, *arguments], stdout=file, check=True)

    def _compress(self, table: Table, path: Path) -> None:
        with self.path(table.as_csv).open("rb") as source, gzip.open(path, "wb", compresslevel=4) as target:
            shutil.copyfileobj(source, target)

    def _load(self, table: Table, path: Path) -> None:
        with self.path(table.as_csv).open(encoding="utf-8", newline="") as file, closing(sqlite3.connect(path)) as db:
            rows = csv.reader(file)
            fields = ", ".join("nullif(?, '')" for _ in next(rows))
            db.execute(table.sqlite_definition("t", key=True))
            db.executemany(f"INSERT INTO t VALUES ({fields})", rows)
            db.commit()
