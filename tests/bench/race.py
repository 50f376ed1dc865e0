"""Runs one workload: weir and its peer in turns, once to compare their results and then against the clock."""

import json
import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tables import Files, Table, duckdb_reader, sql_text

Component = dict[str, object]
MEGABYTE = 1 << 20


@dataclass(frozen=True)
class Workload:
    name: str
    tables: dict[str, Table]
    """Each is a source of the flow and a table of the peer; a db is a connection instead. The first is the main one."""
    components: dict[str, Component]
    """The last is written out, unless one is named `out` or `stored` is set."""
    sql: str = ""
    peer: Literal["duckdb", "sqlite3", "one thread"] = "duckdb"
    compare: Literal["order", "rows", "nothing"] = "order"
    stored: str = ""
    """For a flow that writes to the connection `target`: the query whose result is compared."""
    set_up: str = ""
    """SQL that `target` starts with."""
    budget: int = 0
    """In megabytes."""
    connections: dict[str, Component] = field(default_factory=dict)
    stated_rows: int = 0
    """Where the main table's rows are not the measure of the work."""

    @property
    def rows(self) -> int:
        return self.stated_rows or next(iter(self.tables.values())).rows


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Outcome:
    weir: Timing
    peer: Timing
    peak_megabytes: float
    """weir's greatest resident memory in any run."""
    gauge_megabytes: float
    spilled_megabytes: float
    serial_share: float
    """The largest part of all the work that one component did on one thread at a time."""


@dataclass(frozen=True)
class Tools:
    weir: Path
    duckdb: Path


class RaceError(Exception):
    pass


class Race:
    def __init__(self, workload: Workload, tools: Tools, files: Files) -> None:
        self.workload = workload
        self.tools = tools
        self.files = files
        self.folder = files.folder / "race"
        self.target = self.folder / "target.db"
        self.report = self.folder / "report.json"

    def run(self, runs: int) -> Outcome:
        self.folder.mkdir()
        try:
            commands = [self._weir_command(), self._peer_command()]
            if self.workload.compare != "nothing":
                digests = [self._digest(command) for command in commands]
                if len(set(digests)) > 1:
                    raise RaceError(f"results differ: {' against '.join(digests)}")
            turns = [[self._measure(command, Path(os.devnull)) for command in commands] for _ in range(runs)]
            flow = json.loads(self.report.read_text())["flows"]["main"]
            gauges = flow["components"].values()
            serial_seconds = max(gauge["serial_seconds"] for gauge in gauges)
            return Outcome(
                weir=min(turn[0] for turn in turns),
                peer=min(turn[1] for turn in turns),
                peak_megabytes=max(turn[0].megabytes for turn in turns),
                gauge_megabytes=flow["peak_bytes"] / MEGABYTE,
                spilled_megabytes=sum(gauge["spilled_bytes"] for gauge in gauges) / MEGABYTE,
                serial_share=serial_seconds / sum(gauge["busy_seconds"] for gauge in gauges),
            )
        finally:
            shutil.rmtree(self.folder)

    def _project(self) -> Component:
        connections: dict[str, Component] = {}
        components: dict[str, Component] = {}
        for name, table in self.workload.tables.items():
            path = str(self.files.path(table))
            if table.form == "db":
                connections[name] = {"type": "sqlite", "path": path}
                continue
            components[name] = {"type": "csv_source", "path": path, "columns": table.types} | table.settings
            if table.sorted_by:
                positions = {column: position for position, column in enumerate(table.sorted_by, 1)}
                components[name] |= {"is_sorted": True, "sort_key_position": positions}
        components |= self.workload.components
        last = list(components)[-1]
        if self.workload.stored:
            connections["target"] = {"type": "sqlite", "path": str(self.target)}
        elif "out" not in components:
            components["out"] = {"type": "csv_destination", "input": last, "path": "-"}
        connections |= self.workload.connections
        return {"weir": 1, "connections": connections, "flows": {"main": {"components": components}}}

    def _weir_run(self, *options: str) -> list[str]:
        project = self.folder / "flow.yaml"
        project.write_text(json.dumps(self._project(), indent=1))
        budget = ["--memory", f"{self.workload.budget}MB"] if self.workload.budget else []
        return [str(self.tools.weir), "run", str(project), "--temp-dir", str(self.folder), *budget, *options]

    def _weir_command(self) -> list[str]:
        threads = ["--threads", "2"] if self.workload.peer == "one thread" else []
        return self._weir_run("--report", str(self.report), *threads)

    def _duckdb(self, sql: str) -> list[str]:
        views = []
        for name, table in self.workload.tables.items():
            # DuckDB itself reads neither SQLite nor fixed-width text, so it gets the same rows as CSV.
            path = self.files.path(table.as_csv if table.form in ("db", "fixed") else table)
            views.append(f"CREATE VIEW {name} AS FROM {duckdb_reader(path, table.types, **table.duckdb_options)};")
        settings = f"SET temp_directory={sql_text(self.folder / 'spill')}; SET enable_progress_bar=false;"
        return [str(self.tools.duckdb), "-no-init", "-bail", "-c", settings + "".join(views) + sql]

    def _sqlite(self) -> list[str]:
        steps = []
        for name, table in self.workload.tables.items():
            path = self.files.path(table)
            if table.form == "db":
                steps.append(f"ATTACH {sql_text(path)} AS {name}")
            else:
                steps.append(table.sqlite_definition(f"temp.{name}", key=False))
                steps.append(f".import --csv --skip 1 --schema temp {json.dumps(str(path))} {name}")
        return ["sqlite3", "-init", os.devnull, "-bail", "-csv", "-header", str(self.target), *steps, self.workload.sql]

    def _peer_command(self) -> list[str]:
        match self.workload.peer:
            case "duckdb":
                return self._duckdb(f"COPY ({self.workload.sql}) TO '/dev/stdout' (FORMAT csv)")
            case "sqlite3":
                return self._sqlite()
            case "one thread":
                return self._weir_run("--threads", "1")

    def _measure(self, command: list[str], output: Path) -> Timing:
        self.target.unlink(missing_ok=True)
        if self.workload.set_up:
            with closing(sqlite3.connect(self.target)) as target:
                target.executescript(self.workload.set_up)
        # GNU time reports the command's own peak; a child of this process would start with this process's.
        resident = self.folder / "resident"
        timed = ["/usr/bin/time", "-f", "%M", "-o", str(resident), *command]
        environment = os.environ | {"XDG_STATE_HOME": str(self.folder)}
        with output.open("wb") as file:
            start = time.perf_counter()
            done = subprocess.run(timed, stdout=file, stderr=subprocess.PIPE, text=True, env=environment, check=False)
            seconds = time.perf_counter() - start
        if done.returncode:
            raise RaceError(f"{Path(command[0]).name} failed: {' '.join(done.stderr.split())[:300]}")
        return Timing(seconds, int(resident.read_text()) / 1024)

    def _ask_duckdb(self, sql: str) -> list[list[str]]:
        command = self._duckdb(sql)
        done = subprocess.run([command[0], "-list", "-noheader", *command[1:]], capture_output=True, text=True)
        if done.returncode:
            raise RaceError(f"cannot compare the results: {' '.join(done.stderr.split())[:300]}")
        return [line.split("|") for line in done.stdout.splitlines()]

    def _digest(self, command: list[str]) -> str:
        """The number of rows and a hash of their values, however a tool quotes a field or spells a number."""
        output = self.folder / "out.csv"
        self._measure(command, output)
        if self.workload.stored:
            with closing(sqlite3.connect(self.target)) as target:
                return repr(target.execute(self.workload.stored).fetchall())
        if self.workload.peer == "sqlite3":
            types = next(iter(self.workload.tables.values())).types
        else:
            described = self._ask_duckdb(f"SELECT column_name, column_type FROM (DESCRIBE {self.workload.sql})")
            types = {name: kind for name, kind in described}
        row = "hash(row_number() OVER (), r)" if self.workload.compare == "order" else "hash(r)"
        sql = f"SELECT count(*), sum(h) FROM (SELECT {row} AS h FROM {duckdb_reader(output, types)} r)"
        return "{} rows, hash {}".format(*self._ask_duckdb(sql)[0])
