"""The suites, and the rows that each has at scale 1."""

from dataclasses import replace

from component_workloads import component_workloads
from flows import aggregate, copy, customers, derive, in_order, lookup, orders, sort, step
from memory_workloads import memory_workloads
from race import Workload
from tables import Table

LEAST_ROWS = 100


def file_workloads(rows: int) -> list[Workload]:
    kinds = ("uniform:100000", "words:2", "money:1000", "code:1000")
    wide = Table(rows // 20, " ".join(f"c{index}={kinds[index % 4]}" for index in range(200)))
    floats = Table(rows // 2, f"id=rising:{rows // 2} " + " ".join(f"{name}=real" for name in "wxyz"))
    sparse = Table(rows, f"id=rising:{rows} " + " ".join(f"c{index}={kinds[index % 4]}:95" for index in range(20)))
    long_text = Table(rows // 20, f"id=rising:{rows // 20} body=words:400")
    priced = f"id=rising:{rows} placed=timestamp total=money:1000"
    strings = {
        "loud": ('UPPER(TRIM(note)) + "!"', "upper(trim(note)) || '!'"),
        "mended": ('REPLACE(note, "river", "stream")', "replace(note, 'river', 'stream')"),
        "middle": ("SUBSTRING(note, 3, 8)", "substring(note, 3, 8)"),
        "gate": ('FINDSTRING(note, "gate", 1) + LEN(note)', "strpos(note, 'gate') + length(note)"),
        "label": ('(DT_WSTR,20)customer + "-" + LEFT(note, 4)', "customer || '-' || left(note, 4)"),
    }
    return [
        copy("200 columns", wide),
        copy("every field quoted", replace(orders(rows), style="quoted")),
        copy("CRLF", replace(orders(rows), style="crlf")),
        copy("gzip", replace(orders(rows), form="csv.gz")),
        copy("Latin-1", replace(orders(rows), form="latin-1")),
        copy("500 rows a file", replace(orders(rows // 5), form="folder")),
        copy("a delimiter of two characters", replace(orders(rows), style="bars")),
        copy("a stray quote in each row", Table(rows, f"{priced} item=inches:12", style="bare")),
        copy("half the rows short", Table(rows, f"{priced} note=words:6:50", style="ragged")),
        derive("string expressions", orders(rows), strings),
        copy("long text", long_text),
        sort("long text, sorted", long_text, "body"),
        derive("floats", floats, {"mixed": ("w * x + y", "w * x + y")}),
        sort("floats, sorted", floats, "x"),
        copy("mostly NULL", sparse),
    ]


def key_workloads(rows: int) -> list[Workload]:
    keys = f"up=rising:{rows} down=falling:{rows} few=uniform:10 shop=uniform:1000 ticket=shuffled"
    numbers = Table(rows, f"id=rising:{rows} {keys} total=money:1000")
    texts = Table(rows, f"id=rising:{rows} code=code:{rows // 10} few=uniform:10 total=money:1000")
    prefixed = Table(rows // 2, f"id=rising:{rows // 2} path=prefixed:{rows // 10} total=money:1000")
    by_two_keys = Table(rows // 10, "code=each_code few=uniform:10 name=words:3")
    totals = ("count(*)", "sum(total)", "max(id)")
    return [
        sort("sort, presorted", numbers, "up"),
        sort("sort, reversed", numbers, "down"),
        sort("sort, 10 keys", numbers, "few"),
        sort("sort, three columns", numbers, "few", "shop desc", "total"),
        aggregate("aggregate, 10 groups", numbers, ["few"], *totals),
        aggregate("aggregate, a group for each row", numbers, ["ticket"], *totals),
        aggregate("aggregate, sorted", in_order(numbers, "up"), ["up"], *totals),
        aggregate("aggregate, count_distinct", numbers, ["shop"], "count_distinct(total)"),
        sort("sort, text", texts, "code"),
        aggregate("aggregate, text and number", texts, ["code", "few"], *totals),
        lookup("lookup, text", texts, Table(rows // 10, "code=each_code name=words:3"), ["code"]),
        lookup("lookup, text and number", texts, by_two_keys, ["code", "few"]),
        sort("sort, long prefixes", prefixed, "path"),
        aggregate("aggregate, long prefixes", prefixed, ["path"], *totals),
    ]


def cache_workloads(rows: int) -> list[Workload]:
    reference = replace(customers(rows // 10), form="db")
    tables = {kind: Table(rows // 2, f"customer={kind}:{rows // 10}") for kind in ("skewed", "hot", "uniform")}
    return [
        lookup(f"{kind} keys, {cache}", table, reference, ["customer"], cache)
        for kind, table in tables.items()
        for cache in ("full", "partial", "none")
    ]


def thread_workloads(rows: int) -> list[Workload]:
    return [
        replace(workload, peer="one thread")
        for workload in component_workloads(rows) + file_workloads(rows) + key_workloads(rows)
        if not workload.stored and all(table.form != "db" for table in workload.tables.values())
    ]


def start_up_workloads() -> list[Workload]:
    ten = Table(10, "id=rising:10 customer=uniform:10 total=money:1000")
    both = lookup("lookup and sort", ten, customers(10), ["customer"])
    return [
        copy("copy", ten),
        replace(both, components=both.components | {"sorted": step("sort", "found", keys=["name"])}),
    ]


def suites(scale: float) -> dict[str, list[Workload]]:
    def scaled(rows: int) -> int:
        return max(round(rows * scale), LEAST_ROWS)

    return {
        "components-small": component_workloads(scaled(100_000)),
        "components": component_workloads(scaled(10_000_000)),
        "files": file_workloads(scaled(10_000_000)),
        "keys": key_workloads(scaled(10_000_000)),
        "caches": cache_workloads(scaled(10_000_000)),
        "threads": thread_workloads(scaled(10_000_000)),
        "start-up": start_up_workloads(),
        "memory": memory_workloads(scaled(10_000_000)),
    }
