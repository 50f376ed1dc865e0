/* A Lookup whose cache mode does not suit its data. */
#include "tools/doctor/examination.h"

#include "io/db/database.h"
#include "plan/connection.h"

#include <string.h>

/* Below these sizes any mode will do. */
enum { ROWS_WORTH_A_FINDING = 1000, REFERENCE_WORTH_A_FINDING = 10000, LOPSIDED = 10 };

static unsigned hit_percent(const struct weir_component_gauge *gauge)
{
    uint64_t hits = gauge->counters[WEIR_CACHE_HITS], asked = hits + gauge->counters[WEIR_CACHE_MISSES];
    return asked ? (unsigned)(100 * hits / asked) : 0;
}

void offer_cache_mode(struct examination *exam, const struct weir_component *lookup, const char *mode, const char *why)
{
    const char *text = with_setting(exam, lookup, "cache", mode);
    const char *label = SAY("set cache: %s on %s%s%s", mode, lookup->name, why ? ", which " : "", why ? why : "");
    if (offer_edit(exam, label, text, strcmp(mode, "full") == 0 ? caveat_loading(exam, text, lookup) : NULL))
        note_for_ssis(exam, "in SSIS a full cache compares keys exactly, and the other modes ask a database, whose "
                            "rules for case, spaces and NULL may match other rows");
}

static void look_at_full_cache(struct examination *exam, const struct weir_component *lookup)
{
    const struct weir_component_gauge *gauge = gauge_in(&exam->evidence, lookup);
    uint64_t cached = gauge->counters[WEIR_REFERENCE_ROWS], streamed = wire_in(&exam->evidence, lookup, 0)->rows;
    bool spills = gauge->spilled_bytes && !wire_in(&exam->evidence, lookup, 0)->stalls;
    if (spills)
        add_finding(exam, "cache_over_budget", lookup,
                    "the full cache of %s has %s rows and does not fit in the budget of %s, so %s of it went to disk.",
                    lookup->name, weir_count_label(cached).text, weir_size_label(exam->evidence.gauges->budget).text,
                    weir_size_label(gauge->spilled_bytes).text);
    else if (exam->evidence.complete && cached >= REFERENCE_WORTH_A_FINDING && cached >= LOPSIDED * streamed)
        add_finding(exam, "larger_side_cached", lookup,
                    "%s caches %s rows (%s) to look up only %s: the larger table is cached, and the smaller streamed.",
                    lookup->name, weir_count_label(cached).text, weir_size_label(gauge->peak_bytes).text,
                    weir_count_label(streamed).text);
    else
        return;
    offer_cache_mode(exam, lookup, "partial", "keeps only the keys that are asked for, and pays if those are few");
    if (weir_node_get(lookup->node, "as_of"))
        return;
    add_fix(exam,
            spills ? "if both sides can come in key order, use a Merge Join, which holds neither"
                   : "if misses are not needed and order is free, swap the sides: stream the large table, and cache "
                     "the small one",
            NULL);
}

static void look_at_partial_cache(struct examination *exam, const struct weir_component *lookup)
{
    const struct weir_component_gauge *gauge = gauge_in(&exam->evidence, lookup);
    if (!gauge->counters[WEIR_CACHE_EVICTIONS] || gauge->counters[WEIR_CACHE_MISSES] < ROWS_WORTH_A_FINDING ||
        hit_percent(gauge) >= 50)
        return;
    add_finding(exam, "cache_thrashes", lookup,
                "the partial cache of %s answers only %u%% of the rows: it dropped %s keys to stay within %s.",
                lookup->name, hit_percent(gauge), weir_count_label(gauge->counters[WEIR_CACHE_EVICTIONS]).text,
                setting_of(lookup, "max_memory"));
    offer_cache_mode(exam, lookup, "full", "reads the reference once");
    ADVISE("or raise max_memory, or sort the input by the key so that equal keys come together");
}

/* With no cache nothing counts repeated keys, so a trial with one does. */
static void look_at_no_cache(struct examination *exam, const struct weir_component *lookup)
{
    uint64_t rows = wire_in(&exam->evidence, lookup, 0)->rows;
    const char *cached =
        exam->may_try && rows >= ROWS_WORTH_A_FINDING ? with_setting(exam, lookup, "cache", "partial") : NULL;
    if (!cached)
        return;
    struct run_evidence trial = run_trial(exam, cached);
    unsigned hits = hit_percent(gauge_in(&trial, lookup));
    weir_snapshot_free(trial.owned);
    if (hits < 50)
        return;
    add_finding(exam, "repeating_keys", lookup,
                "%s asks its reference for each of %s rows, though its keys repeat: in a trial, a cache answered "
                "%u%% of them.",
                lookup->name, projected_rows(&exam->evidence, rows).text, hits);
    offer_cache_mode(exam, lookup, "partial", NULL);
}

static void look_at_index(struct examination *exam, const struct weir_component *lookup, struct sessions *sessions)
{
    const char *connection = setting_of(lookup, "connection"), *table = setting_of(lookup, "table");
    const struct weir_node *pairs = weir_node_get(lookup->node, "keys");
    const char **names = WEIR_ARENA_NEW(exam->arena, const char *, pairs->count);
    struct weir_order keys = {.keys = WEIR_ARENA_NEW(exam->arena, struct weir_key, pairs->count)};
    for (size_t i = 0; names && keys.keys && i < pairs->count; i++) {
        int column = weir_schema_find(&lookup->other_side, pairs->items[i].text);
        if (column >= 0) {
            names[keys.count] = lookup->other_side.fields[column].name;
            keys.keys[keys.count++].column = (size_t)column;
        }
    }
    struct database_facts facts;
    struct weir_error ignored;
    if (!keys.count || !sessions_may_open(sessions, connection) ||
        !database_examine(sessions, connection, table, names, keys.count, &facts, &ignored) || facts.indexed ||
        facts.rows < ROWS_WORTH_A_FINDING)
        return;
    const char *index = index_statement(exam, table, &lookup->other_side, &keys);
    add_finding(
        exam, "unindexed_reference", lookup,
        "%s looks rows up in %s, which has about %s rows and no index on %s, so all of it is read to find them.",
        lookup->name, table, weir_count_label((uint64_t)facts.rows).text, names[0]);
    offer_cache_mode(exam, lookup, "full", "needs no index");
    ADVISE("or add a covering index: %s", index);
}

void find_cache_trouble(struct examination *exam, const struct weir_component *component)
{
    if (!has_role(component, ROLE_LOOKUP))
        return;
    if (has_setting(component, "cache", "full")) {
        look_at_full_cache(exam, component);
        return;
    }
    if (has_setting(component, "cache", "partial"))
        look_at_partial_cache(exam, component);
    else
        look_at_no_cache(exam, component);
    if (!setting_of(component, "table") || !weir_node_get(component->node, "keys"))
        return;
    struct sessions *sessions = open_sessions(exam);
    if (sessions)
        look_at_index(exam, component, sessions);
    sessions_free(sessions);
}
