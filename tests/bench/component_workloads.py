"""One workload for each component, on simple input."""

from dataclasses import replace

from flows import aggregate, copy, customers, derive, in_order, lookup, merge_join, orders, sort, step
from race import Component, Workload
from tables import Table


def row_wise_workloads(table: Table) -> list[Workload]:
    def one(kind: str, sql: str, **settings: object) -> Workload:
        return Workload(kind, {"t": table}, {"it": step(kind, "t", **settings)}, sql)

    split = {
        "it": step("conditional_split", "t", cases={"large": "quantity > 50"}),
        "out": step("csv_destination", "it.large", path="-"),
    }
    converted = "SELECT * REPLACE (quantity::DECIMAL(9,2) AS quantity, placed::DATE AS placed) FROM t"
    return [
        copy("csv", table),
        one("select", "SELECT total, id FROM t", columns=["total", "id"]),
        one("row_count", "FROM t"),
        derive("derived_column", table, {"worth": ("total * quantity", "total * quantity")}),
        Workload("conditional_split", {"t": table}, split, "FROM t WHERE quantity > 50"),
        one("data_conversion", converted, columns={"quantity": "decimal(9,2)", "placed": "date"}),
    ]


def combining_workloads(table: Table) -> list[Workload]:
    rows, reference = table.rows, customers(table.rows // 10)
    halves = dict.fromkeys(("t", "u"), in_order(orders(rows // 2), "id"))
    merge: dict[str, Component] = {"it": {"type": "merge", "inputs": list(halves)}}
    union: dict[str, Component] = {"it": {"type": "union_all", "inputs": list(halves)}}
    both = "FROM t UNION ALL FROM u"
    cache: dict[str, Component] = {"kept": {"type": "cache"}}
    cached = {
        "keep": step("cache_transform", "r", connection="kept", keys=["customer"]),
        "found": step("lookup", "t", connection="kept", keys={"customer": "customer"}),
    }
    by_customer = Table(rows, f"customer=rising:{rows // 10} id=rising:{rows} note=words:6", sorted_by=("customer",))
    names = Table(rows // 10, f"customer=rising:{rows // 10} name=words:3", sorted_by=("customer",))
    join = {"it": merge_join("t", "r", "customer")}
    joined = "FROM t JOIN r USING (customer)"
    return [
        sort("sort", table, "customer"),
        aggregate("aggregate", table, ["customer"], "count(*)", "sum(total)"),
        lookup("lookup", table, reference, ["customer"]),
        Workload("cache_transform", {"t": table, "r": reference}, cached, joined, compare="rows", connections=cache),
        Workload("merge_join", {"t": by_customer, "r": names}, join, joined, compare="rows"),
        Workload("merge", halves, merge, f"FROM ({both}) ORDER BY id", stated_rows=rows),
        Workload("union_all", halves, union, both, compare="rows", stated_rows=rows),
    ]


def reshaping_workloads(table: Table) -> list[Workload]:
    rows = table.rows
    long = Table(rows, f"id=rising:{rows // 4} quarter=cycle:4 amount=uniform:1000", sorted_by=("id",))
    quarters = {f"q{quarter}": quarter for quarter in range(1, 5)}
    pivot = step("pivot", "t", set_keys=["id"], pivot_key="quarter", value="amount", columns=quarters)
    picked = ", ".join(f"max(amount) FILTER (quarter = {quarter}) AS {name}" for name, quarter in quarters.items())
    wide = Table(rows, f"id=rising:{rows} first=uniform:1000 second=uniform:1000")
    unpivot = step("unpivot", "t", columns=["first", "second"], key_column="half", value_column="amount")
    unpivoted = "UNPIVOT t ON first, second INTO NAME half VALUE amount"
    terms = step("term_lookup", "t", reference="r", search="note", term="term", carry=["id"])
    words = "SELECT id, unnest(string_split(note, ' ')) AS term FROM t"
    counted = f"SELECT id, term, count(*) FROM ({words}) SEMI JOIN r USING (term) GROUP BY ALL"
    return [
        Workload("pivot", {"t": long}, {"it": pivot}, f"SELECT id, {picked} FROM t GROUP BY id", compare="rows"),
        Workload("unpivot", {"t": wide}, {"it": unpivot}, unpivoted, compare="rows"),
        Workload("term_lookup", {"t": table, "r": Table(3, "term=words:1")}, {"it": terms}, counted, compare="nothing"),
    ]


def chance_workloads(table: Table) -> list[Workload]:
    def one(component: Component, sql: str) -> Workload:
        return Workload(str(component["type"]), {"t": table}, {"it": component}, sql, compare="nothing")

    generator: Component = {"type": "row_generator", "rows": table.rows, "columns": {"n": "random 1 to 1000"}}
    generated = f"SELECT range + 1 AS id, hash(range) % 1000 + 1 AS n FROM range({table.rows})"
    return [
        one(step("row_sampling", "t", rows=1000), "FROM t USING SAMPLE 1000 ROWS"),
        one(step("percentage_sampling", "t", percent=10), "FROM t USING SAMPLE 10% (bernoulli)"),
        replace(one(generator, generated), tables={}, stated_rows=table.rows),
    ]


def fixed_width_workloads(rows: int) -> list[Workload]:
    table = Table(rows, f"id=rising:{rows} placed=timestamp total=money:1000 code=code:1000")
    written = {"out": step("fixed_width_destination", "t", path="-", widths=table.widths)}
    padded = " || ".join(f"rpad({column}::VARCHAR, {width}, ' ')" for column, width in table.widths.items())
    return [
        copy("fixed_width_source", replace(table, form="fixed")),
        Workload("fixed_width_destination", {"t": table}, written, f"SELECT {padded} FROM t", compare="nothing"),
    ]


def dimension_workload(rows: int) -> Workload:
    loaded = Table(rows, "customer=shuffled tier=uniform:3")
    dimension = Table(rows // 10, f"customer=rising:{rows // 10} tier=uniform:3", form="db")
    keys = {"customer": "customer"}
    components = {
        "it": step("slowly_changing_dimension", "t", connection="r", table="t", keys=keys, historical=["tier"]),
        "changed": step("select", "it.historical", columns=["customer", "tier"]),
    }
    sql = "SELECT t.* FROM t JOIN r USING (customer) WHERE t.tier != r.tier"
    return Workload("slowly_changing_dimension", {"t": loaded, "r": dimension}, components, sql, compare="rows")


def database_workloads(table: Table) -> list[Workload]:
    def loading(component: Component, sql: str, set_up: str = "") -> Workload:
        stored = "SELECT count(*), sum(id % 97 * quantity), sum(length(note)) FROM result"
        components = {"it": component | {"connection": "target"}}
        return Workload(str(component["type"]), {"t": table}, components, sql, "sqlite3", stored=stored, set_up=set_up)

    read: Component = {"type": "db_source", "connection": "s", "table": "t"}
    return [
        Workload("db_source", {"s": replace(table, form="db")}, {"it": read}, "SELECT * FROM s.t", "sqlite3"),
        dimension_workload(table.rows),
        loading(step("db_destination", "t", table="result"), "CREATE TABLE result AS SELECT * FROM t"),
        loading(
            step("sql_command", "t", sql="INSERT INTO result VALUES (:id, :quantity, :note)"),
            "INSERT INTO result SELECT id, quantity, note FROM t",
            "CREATE TABLE result(id INTEGER, quantity INTEGER, note TEXT)",
        ),
    ]


def component_workloads(rows: int) -> list[Workload]:
    table = orders(rows)
    return [
        *row_wise_workloads(table),
        *combining_workloads(table),
        *reshaping_workloads(table),
        *chance_workloads(table),
        *database_workloads(table),
        *fixed_width_workloads(rows),
    ]
