"""Tables and small flows that several suites use."""

from dataclasses import replace

from race import Component, Workload
from tables import Table


def step(kind: str, source: str, **settings: object) -> Component:
    return {"type": kind, "input": source, **settings}


def orders(rows: int) -> Table:
    """About 70 bytes a row, with one customer for every ten."""
    columns = f"id=rising:{rows} customer=uniform:{rows // 10} placed=timestamp quantity=uniform:100 total=money:1000"
    return Table(rows, columns + " note=words:6")


def customers(rows: int) -> Table:
    return Table(rows, "customer=shuffled name=words:3 credit=money:10000")


def in_order(table: Table, *keys: str) -> Table:
    return replace(table, sorted_by=keys)


def copy(name: str, table: Table) -> Workload:
    return Workload(name, {"t": table}, {}, "FROM t")


def sort(name: str, table: Table, *keys: str) -> Workload:
    """The table's `id` rises, so it gives DuckDB the order in which a stable sort leaves ties."""
    order = ", ".join(f"{key} NULLS {'LAST' if key.endswith(' desc') else 'FIRST'}" for key in keys)
    components = {"sorted": step("sort", "t", keys=keys)}
    return Workload(name, {"t": table}, components, f"FROM t ORDER BY {order}, id")


def derive(name: str, table: Table, columns: dict[str, tuple[str, str]]) -> Workload:
    """Each column has an expression for weir and one for DuckDB."""
    derived = step("derived_column", "t", columns={column: ours for column, (ours, _) in columns.items()})
    shown = ", ".join(f"{theirs} AS {column}" for column, (_, theirs) in columns.items())
    return Workload(name, {"t": table}, {"derived": derived}, f"SELECT *, {shown} FROM t")


def aggregate(name: str, table: Table, keys: list[str], *calls: str) -> Workload:
    columns = {f"m{index}": call for index, call in enumerate(calls)}
    shown = keys + [call.replace("count_distinct(", "count(DISTINCT ") + f" AS {to}" for to, call in columns.items()]
    totals = step("aggregate", "t", group_by=keys, columns=columns)
    sql = f"SELECT {', '.join(shown)} FROM t GROUP BY ALL"
    return Workload(name, {"t": table}, {"totals": totals}, sql, compare="rows")


def lookup(
    name: str, table: Table, reference: Table, keys: list[str], cache: str = "full"
) -> Workload:
    source = {"connection": "r", "table": "t"} if reference.form == "db" else {"reference": "r"}
    found = step("lookup", "t", keys={key: key for key in keys}, cache=cache, no_match="ignore", **source)
    sql = f"FROM t LEFT JOIN r USING ({', '.join(keys)})"
    return Workload(name, {"t": table, "r": reference}, {"found": found}, sql, compare="rows")


def merge_join(left: str, right: str, key: str) -> Component:
    return {"type": "merge_join", "left": left, "right": right, "keys": {key: key}}
