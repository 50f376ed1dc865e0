#!/usr/bin/env python3
"""Times weir beside DuckDB and sqlite3, checks that their results agree, and prints Markdown tables.

Whole processes are timed, in turns, and the best of --runs counts. Timed runs write their CSV to the null device, so
that the disk counts for nobody. "ratio" is the peer's time divided by weir's: above 1, weir is faster. The exit status
is 1 if a run fails, results differ, or a budget is broken.
"""

import argparse
import dataclasses
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from race import Outcome, Race, RaceError, Tools, Workload
from tables import Files
from workloads import suites

ROOT = Path(__file__).resolve().parents[2]
PEERS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "weir-peers"
BEYOND_BUDGET = 32
"""How many megabytes the process may have beside its budget."""

SPEED_COLUMNS = ["workload", "rows", "weir s", "M rows/s", "weir MB", "peer", "peer s", "peer MB", "ratio"]
MEMORY_COLUMNS = ["budget MB", "gauges MB", "spilled MB", "within bound"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", help="run only what matches SUITE/WORKLOAD")
    parser.add_argument("--weir", type=Path, default=ROOT / "build/weir")
    parser.add_argument("--duckdb", type=Path, help=f"default: on the PATH, or else installed in {PEERS}")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the numbers of rows (default 1)")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each tool (default 3)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scratch", type=Path, default="/var/tmp", help="where the data goes: 5 GB at scale 1")
    parser.add_argument("--time-only", action="store_true", help="do not compare results, which takes most of the time")
    parser.add_argument("--list", action="store_true", help="only name the workloads")
    arguments = parser.parse_args()
    if arguments.runs < 1 or arguments.scale <= 0:
        parser.error("--runs and --scale must be above 0")
    return arguments


def find_duckdb() -> Path:
    installed = PEERS / "bin/duckdb"
    found = shutil.which("duckdb") or shutil.which(str(installed))
    if found:
        return Path(found)
    if not shutil.which("micromamba"):
        sys.exit("bench: DuckDB is missing; put it on the PATH, name it with --duckdb, or install micromamba")
    print(f"Installing DuckDB from conda-forge into {PEERS}", file=sys.stderr)
    command = ["micromamba", "create", "-y", "-q", "-p", str(PEERS), "-c", "conda-forge", "duckdb-cli"]
    subprocess.run(command, stdout=sys.stderr, check=True)
    return installed


def find_tools(arguments: argparse.Namespace) -> Tools:
    if not shutil.which(str(arguments.weir.resolve())):
        sys.exit(f"bench: there is no {arguments.weir}; build weir, or name it with --weir")
    for program, package in (("/usr/bin/time", "time"), ("sqlite3", "sqlite3"), ("cc", "gcc")):
        if not shutil.which(program):
            sys.exit(f"bench: {program} is missing; install the package {package}")
    return Tools(arguments.weir.resolve(), arguments.duckdb or find_duckdb())


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def is_within_bound(workload: Workload, outcome: Outcome) -> bool:
    return not workload.budget or outcome.peak_megabytes <= workload.budget + BEYOND_BUDGET


def cells_of(workload: Workload, outcome: Outcome) -> list[str]:
    weir, peer = outcome.weir, outcome.peer
    cells = [f"{weir.seconds:.3f}", f"{workload.rows / weir.seconds / 1e6:.1f}", f"{outcome.peak_megabytes:.0f}"]
    cells.append(workload.peer + (", not compared" if workload.compare == "nothing" else ""))
    cells += [f"{peer.seconds:.3f}", f"{peer.megabytes:.0f}", f"{peer.seconds / weir.seconds:.2f}"]
    if workload.peer == "one thread":
        cells.append(f"{outcome.serial_share:.1%}")
    if workload.budget:
        cells += [str(workload.budget), f"{outcome.gauge_megabytes:.0f}", f"{outcome.spilled_megabytes:.0f}"]
        cells.append("yes" if is_within_bound(workload, outcome) else "NO")
    return cells


def run_all(chosen: list[tuple[str, Workload]], tools: Tools, files: Files, runs: int) -> bool:
    passed = True
    for index, (suite, workload) in enumerate(chosen):
        if index == 0 or suite != chosen[index - 1][0]:
            columns = SPEED_COLUMNS + (MEMORY_COLUMNS if workload.budget else [])
            columns += ["serial"] if workload.peer == "one thread" else []
            print(f"\n## {suite}\n")
            print_row(columns)
            print_row(["---"] + ["---:"] * (len(columns) - 1))
        try:
            outcome = Race(workload, tools, files).run(runs)
            cells = cells_of(workload, outcome)
            passed &= is_within_bound(workload, outcome)
        except RaceError as error:
            cells, passed = [str(error).replace("|", "/")], False
        print_row([workload.name, f"{workload.rows:,}", *cells])
        files.keep_only(table for _, later in chosen[index + 1 :] for table in later.tables.values())
    return passed


def main() -> int:
    arguments = parse_arguments()
    chosen = [
        (suite, dataclasses.replace(workload, compare="nothing") if arguments.time_only else workload)
        for suite, workloads in suites(arguments.scale).items()
        for workload in workloads
        if any(re.search(pattern, f"{suite}/{workload.name}") for pattern in arguments.patterns or [""])
    ]
    if not chosen:
        sys.exit("bench: no workload matches; --list names them")
    if arguments.list:
        print("\n".join(f"{suite}/{workload.name}" for suite, workload in chosen))
        return 0
    tools = find_tools(arguments)
    version = subprocess.run([tools.duckdb, "-version"], capture_output=True, text=True, check=True).stdout.split()[0]
    cores = len(os.sched_getaffinity(0))
    print(f"Scale {arguments.scale:g}, best of {arguments.runs}, {cores} cores, DuckDB {version}.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the data is removed then too
    with tempfile.TemporaryDirectory(prefix="weir-bench-", dir=arguments.scratch) as folder:
        return 0 if run_all(chosen, tools, Files(Path(folder).resolve(), arguments.seed), arguments.runs) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
