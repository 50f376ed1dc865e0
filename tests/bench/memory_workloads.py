"""Flows that tend to blow up, on about 700 MB of rows under a budget of 64 MB."""

from dataclasses import replace

from flows import aggregate, in_order, lookup, merge_join, orders, sort, step
from race import Component, Workload
from tables import Table

BUDGET = 64


def merge(*inputs: str) -> Component:
    return {"type": "merge", "inputs": inputs}


def diamond_workloads(table: Table) -> list[Workload]:
    sorted_branch = {
        "split": step("conditional_split", "t", cases={"odd": "id % 2 == 1"}),
        "by_note": step("sort", "split.odd", keys=["note"]),
        "by_id": step("sort", "by_note", keys=["id"]),
        "merged": merge("by_id", "split.default"),
    }
    nested = {
        "outer": step("conditional_split", "t", cases={"odd": "id % 2 == 1"}),
        "inner": step("conditional_split", "outer.odd", cases={"third": "id % 3 == 0"}),
        "inner_reversed": step("sort", "inner.third", keys=["id desc"]),
        "inner_sorted": step("sort", "inner_reversed", keys=["id"]),
        "inner_merged": merge("inner_sorted", "inner.default"),
        "outer_reversed": step("sort", "inner_merged", keys=["id desc"]),
        "outer_sorted": step("sort", "outer_reversed", keys=["id"]),
        "merged": merge("outer_sorted", "outer.default"),
    }
    own_totals = {
        "totals": step("aggregate", "t", group_by=["customer"], columns={"spent": "sum(total)"}),
        "found": step("lookup", "t", reference="totals", keys={"customer": "customer"}),
    }
    with_totals = "FROM t JOIN (SELECT customer, sum(total) AS spent FROM t GROUP BY ALL) USING (customer) ORDER BY id"
    return [
        Workload("a Sort on one branch of a diamond", {"t": table}, sorted_branch, "FROM t"),
        Workload("nested diamonds", {"t": table}, nested, "FROM t"),
        Workload("a Lookup against an Aggregate of its input", {"t": table}, own_totals, with_totals),
    ]


def one_key_workloads(rows: int) -> list[Workload]:
    table = Table(rows, f"k=rising:1 id=rising:{rows} placed=timestamp total=money:1000 note=words:8", sorted_by=("k",))
    two = Table(2, "k=rising:1 side=rising:2", sorted_by=("k",))
    merged = {
        "split": step("conditional_split", "t", cases={"odd": "id % 2 == 1"}),
        "merged": merge("split.odd", "split.default"),
    }
    joined = {"joined": merge_join("two", "t", "k")}
    fanned = {"found": step("lookup", "two", reference="t", keys={"k": "k"}, duplicates="all")}
    pairs = "FROM two JOIN t USING (k) ORDER BY side, id"
    return [
        Workload("one key through Merge", {"t": table}, merged, "FROM t ORDER BY id % 2 = 0, id"),
        Workload("one key through Merge Join", {"t": table, "two": two}, joined, pairs),
        Workload("one key through Lookup", {"t": table, "two": two}, fanned, pairs),
    ]


def memory_workloads(rows: int) -> list[Workload]:
    table = in_order(orders(rows), "id")
    wide_rows = max(rows // 10_000, 2)
    wide = Table(wide_rows, f"id=rising:{wide_rows} k=shuffled body=words:180000")
    workloads = [
        *diamond_workloads(table),
        lookup("a full cache over the budget", Table(rows, f"id=uniform:{rows}"), table, ["id"]),
        aggregate("a group for each row", table, ["note", "id"], "count(*)", "sum(total)"),
        *one_key_workloads(rows),
        sort("very wide rows through Sort", wide, "k"),
        lookup("very wide rows through Lookup", Table(wide_rows, "k=shuffled"), wide, ["k"]),
    ]
    return [replace(workload, budget=BUDGET) for workload in workloads]
