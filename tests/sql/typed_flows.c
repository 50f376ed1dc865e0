#include "sql/typed_flows.h"

#include <string.h>

const char items_columns[] = "{id: int, i: int, j: int, d: 'decimal(9,2)', f: float, t: text, b: bool, s: timestamp}";
const char labels_columns[] = "{key: 'decimal(20,1)', \"it's a name\": text, day: date, at: time}";

void write_typed_tables(void)
{
    write_file("items.csv", "id,i,j,d,f,t,b,s\n"
                            "1,3,2,1.50,0.25,12,true,2024-02-29 13:45:07.25\n"
                            "2,1,1,-2.35,-1.5,b ,false,1969-12-31 23:59:59.999\n"
                            "3,,3,100.05,1e20,B,,2023-01-01 00:00:00\n"
                            "4,3,,,,\"\",true,\n"
                            "5,2,4,0.05,3,,false,0900-01-31 00:00:01\n"
                            "6,1,1,-0.05,0.5,b,true,2022-12-31 12:00:00\n"
                            "7,,2,7.00,-0.125,\" a,\"\"x\"\"\n\\y\",false,2024-03-03 23:00:00.000001\n");
    write_file("labels.csv", "key,it's a name,day,at\n"
                             "3,three,2024-02-29,23:59:59.5\n"
                             "1,b,0001-01-01,00:00:00\n"
                             ",nothing,,\n"
                             "1.5,B  ,9999-12-31,08:00:00\n"
                             "3,again,2024-02-28,23:59:59\n"
                             "1,b,0001-01-01,00:00:00\n"
                             ",none,1970-01-01,12:00:00\n");
}

void write_odd_items(void)
{
    write_file("items.csv", "id,i,j,d,f,t,b,s\n"
                            "1,9223372036854775807,-1,9999999.99,1.7e308,\uFFFFa,true,9999-12-31 23:59:59.999999\n"
                            "2,-9223372036854775808,-1,-9999999.99,-0.0,\U0001F332\u0301,false,0001-01-01 00:00:00\n"
                            "3,0,0,0.00,0,2024,true,2024-01-31 00:00:00\n"
                            "4,2147483648,3,-0.01,5e-324,1e3,false,2000-02-29 23:59:59.9995\n"
                            "5,-1,2,0.50,-1e-300,\"\t1\u00A0\",,1582-10-10 12:00:00\n"
                            "6,1,-7,-0.50,9007199254740993,-0,true,2023-12-31 23:59:59.5\n"
                            "7,9007199254740993,5,2.50,0.1,1.087,false,1900-03-01 00:00:00.01\n"
                            "8,-128,1,127.50,-2.5,%_\\,true,2021-01-03 00:00:00\n"
                            "9,4,2,1.00,1,007,false,2024-12-30 00:00:00\n"
                            "10,2,1,-1.00,1e15,\"  \",false,0099-06-15 01:02:03\n"
                            "11,3,1,0.05,1e-7,\u0130\u00DF\uFFFD,true,1969-12-31 00:00:00.000001\n");
}

#define SORTED_SIDES                                                                                                   \
    "@l: {type: sort, input: items, keys: [i desc, j]}\n"                                                              \
    "@r: {type: sort, input: labels, keys: [key desc]}\n"
#define JOIN(settings) SORTED_SIDES "@j: {type: merge_join, left: @l, right: @r, keys: {i: key}, " settings "}"

static const struct typed_flow flows[] = {
    {.components = "@s: {type: sort, input: items, keys: [t, b desc]}"},
    {.components = "@s: {type: sort, input: labels, keys: [at desc, day]}"},
    {.components = "@s: {type: sort, input: items, keys: [t nopad desc], unique: true}"},
    {.components = "@s: {type: sort, input: items, keys: [f desc]}\n"
                   "@u: {type: sort, input: @s, keys: [i], unique: true}"},
    {.components = "@s: {type: sort, input: labels, keys: [\"it's a name nocase nopad\"]}"},
    {.components =
         "@s: {type: sort, input: items, keys: [i]}\n"
         "@d: {type: derived_column, input: @s, columns: {i: -i, k: 7, n: NULL(DT_I4), q: 'i == 1 ? d / j : d * i'}}\n"
         "@p: {type: select, input: @d, columns: [q, {id: i, i: id, again: i}, k, n]}"},
    {.components = "@s: {type: conditional_split, input: items, cases: {one: j == 1, big: 12 / (j - 1) > 5}}\n"
                   "@b: {type: sort, input: @s.big, keys: [b]}\n"
                   "@d: {type: sort, input: @s.default, keys: [b, id desc]}\n"
                   "@n: {type: derived_column, input: @d, columns: {i: d, extra: '\"x\"'}}\n"
                   "@m: {type: merge, inputs: [@n, @b], fill_missing: true}"},
    {.components = "@u: {type: union_all, inputs: [labels, items, labels], fill_missing: true}", .in_any_order = true},
    {.components =
         "@c: {type: data_conversion, input: items, columns: {d: 'decimal(4,1)', s: date, i: text, j: float, b: int}}"},
    {.components = JOIN("join: inner")},
    {.components = JOIN("join: left, nulls_equal: true")},
    {.components = JOIN("join: right")},
    {.components = JOIN("join: full")},
    {.components = JOIN("join: full, nulls_equal: true")},
    {.components = JOIN("join: semi")},
    {.components = JOIN("join: anti")},
    {.components =
         "@l: {type: lookup, input: items, reference: labels, keys: {i: key}, duplicates: first, no_match: ignore}"},
    {.components = "@l: {type: lookup, input: items, reference: labels, keys: {i: key}, duplicates: all, nulls_equal: "
                   "true, no_match: ignore}"},
    {.components = "@l: {type: lookup, input: items, reference: labels, keys: {d: key}, columns: {a: day, z: day}, "
                   "no_match: redirect}\n"
                   "@u: {type: union_all, inputs: [@l.match, @l.no_match], fill_missing: true}",
     .in_any_order = true},
    {.components =
         "@l: {type: lookup, input: items, reference: labels, keys: {t: \"it's a name nopad\"}, no_match: ignore}"},
    {.components = "@a: {type: aggregate, input: items, group_by: [i, b], columns: {n: count(*), m: count(d), u: "
                   "count_distinct(j), "
                   "sum: sum(d), avg: avg(d), whole: avg(j), total: sum(j), least: min(t), last: max(s), any: max(b)}}",
     .in_any_order = true},
    {.components = "@s: {type: sort, input: items, keys: [t nopad desc]}\n"
                   "@a: {type: aggregate, input: @s, group_by: [t nopad], columns: {n: count(*)}}"},
    {.components = "@s: {type: conditional_split, input: items, cases: {none: id < 0}}\n"
                   "@a: {type: aggregate, input: @s.none, columns: {n: count(*), sum: sum(i), avg: avg(d)}}"},
    {.components = "@s: {type: conditional_split, input: items, cases: {none: id < 0}}\n"
                   "@e: {type: select, input: @s.none, columns: [id]}"},
    {.components = "@d: {type: derived_column, input: items, columns: {z: 'j < 0 ? f * 0 : j < 1 ? f : 0.5e0'}}\n"
                   "@a: {type: aggregate, input: @d, group_by: [b], columns: {least: min(z), most: max(z)}}",
     .in_any_order = true},
    {.components = "@a: {type: aggregate, input: items, group_by: [b], columns: {x: sum(d * j), y: 'max(t + t)', z: "
                   "count(i + j)}}",
     .in_any_order = true},
    {.components = "@w: {type: window, input: items, partition_by: [b], order_by: [t nopad desc], columns: {c1: "
                   "rank(), c2: row_number(), "
                   "c3: sum(d), c4: avg(j), c5: fill_down(d), c6: lag(t), c7: 'lead(d * 2, 3)', c8: min(t), c9: "
                   "max(b), c10: first(f)}}"},
    {.components = "@w: {type: window, input: items, order_by: [i], frame: 3, columns: {c1: dense_rank(), c2: avg(d), "
                   "c3: count(*), c4: fill_down(t)}}"},
    {.components =
         "@w: {type: window, input: items, partition_by: [t], columns: {c1: last(d), c2: sum(j), c3: row_number()}}"},
    {.components = "@t: {type: top, input: items, partition_by: [b], order_by: [t desc], rows: 2}"},
    {.components = "@t: {type: top, input: items, order_by: [i], rows: 2, ties: true}\n"
                   "@r: {type: select, input: @t.rest, columns: [id, i]}"},
    {.components =
         "@d: {type: derived_column, input: items, columns: {id: id + 1 - id % 2 * 2, j: 'id % 3 == 0 ? j : 1'}}\n"
         "@c: {type: compare, old: items, new: @d, keys: [id desc]}\n"
         "@m: {type: merge, inputs: [@c.added, @c.changed, @c.removed]}"},
    {.components = "@d: {type: derived_column, input: items, columns: {t: 'id % 3 == 0 ? t : t + t'}}\n"
                   "@c: {type: compare, old: items, new: @d, keys: [id]}\n"
                   "@r: {type: select, input: @c.unchanged, columns: [id, t]}"},
    {.components = "@e: {type: select, input: items, columns: [t]}"},
};

const struct typed_flow *typed_flow_at(size_t index)
{
    return index < WEIR_COUNT(flows) ? &flows[index] : NULL;
}

void add_typed_flow(struct weir_text *yaml, const struct typed_flow *flow, const char *prefix)
{
    const char *last = strrchr(flow->components, '\n');
    last = last ? last + 1 : flow->components;
    weir_text_add(yaml, "      ");
    for (const char *at = flow->components; *at; at++) {
        if (*at == '@' || *at == '\n')
            weir_text_add(yaml, *at == '@' ? prefix : "\n      ");
        else
            weir_text_append(yaml, at, 1);
    }
    weir_text_format(yaml, "\n      %sout: {type: csv_destination, input: %s%c, path: %sout.csv, null_value: NULL}\n",
                     prefix, prefix, last[1], prefix);
}
