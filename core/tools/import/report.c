/* The report. What changes results comes first, and a remark that several items share is said once. */
#include "tools/import/importer.h"

#include "base/host.h"

#include <string.h>

struct report {
    struct weir_text *text;
    const struct weir_import *import;
    struct weir_arena arena;
    bool has_packages; /* more than one */
};

/* The items that a remark is made of, that are in one package, or that are of one kind. */
struct item_group {
    const char *key;
    const struct weir_import_item **items;
    size_t count;
};

struct item_groups {
    struct name_table by_key;
    struct item_group **groups; /* in the order of their first items */
    size_t count;
};

static void add_to_group(struct item_groups *groups, const char *key, const struct weir_import_item *item)
{
    struct weir_arena *arena = groups->by_key.arena;
    struct item_group *group = name_table_get(&groups->by_key, key);
    if (!group) {
        group = WEIR_ARENA_NEW(arena, struct item_group, 1);
        if (!group || !WEIR_ARENA_EXTEND(arena, groups->groups, groups->count))
            return;
        group->key = key;
        groups->groups[groups->count++] = group;
        name_table_put(&groups->by_key, key, group);
    }
    if (WEIR_ARENA_EXTEND(arena, group->items, group->count))
        group->items[group->count++] = item;
}

static const char *printable(struct report *report, const char *string)
{
    struct weir_text text = {.memory = report->arena.memory};
    weir_text_add_printable(&text, string, strlen(string));
    return weir_text_keep(&text, &report->arena);
}

static const char *name_of(struct report *report, const struct weir_import_item *item)
{
    return printable(report, item->name ? item->name : item->original);
}

/* "" for what belongs to the whole project. */
static const char *place_of(struct report *report, const struct weir_import_item *item)
{
    const char *place = item->flow ? item->flow : item->job ? item->job : report->has_packages ? item->package : NULL;
    return place ? weir_format(&report->arena, "in %s%s:",
                               item->flow  ? "flow "
                               : item->job ? "job "
                                           : "",
                               printable(report, place))
                 : "";
}

/* A line for each place. */
static void add_names(struct report *report, const struct item_group *group, int indent)
{
    struct item_groups places = {.by_key.arena = &report->arena};
    for (size_t i = 0; i < group->count; i++)
        add_to_group(&places, place_of(report, group->items[i]), group->items[i]);
    for (size_t i = 0; i < places.count; i++) {
        const struct item_group *place = places.groups[i];
        weir_text_format(report->text, "%*s%s", indent, "", place->key);
        for (size_t j = 0; j < place->count; j++)
            weir_text_format(report->text, "%s%s (%s)",
                             j             ? ", "
                             : *place->key ? " "
                                           : "",
                             name_of(report, place->items[j]), printable(report, place->items[j]->kind));
        weir_text_add(report->text, "\n");
    }
}

static enum weir_import_verdict heading_of(enum weir_import_verdict verdict)
{
    return MIN(verdict, WEIR_IMPORT_NEEDS_PERSON);
}

static void add_own_remarks(struct report *report, const struct item_groups *remarks)
{
    struct item_groups places = {.by_key.arena = &report->arena};
    const struct weir_import_item *last = NULL;
    for (size_t i = 0; i < remarks->count; i++) {
        const struct item_group *remark = remarks->groups[i];
        if (remark->count == 1 && remark->items[0] != last)
            add_to_group(&places, place_of(report, remark->items[0]), last = remark->items[0]);
    }
    for (size_t i = 0; i < places.count; i++) {
        const struct item_group *place = places.groups[i];
        if (*place->key)
            weir_text_format(report->text, "  %s\n", place->key);
        for (size_t j = 0; j < place->count; j++) {
            const struct weir_import_item *item = place->items[j];
            weir_text_format(report->text, "%s%s (%s):", *place->key ? "    " : "  ", name_of(report, item),
                             printable(report, item->kind));
            WEIR_EACH (remark, item->remarks, item->remark_count) {
                const struct item_group *sharing = name_table_get(&remarks->by_key, remark->text);
                if (sharing && sharing->count == 1)
                    weir_text_format(report->text, " %s", printable(report, remark->text));
            }
            weir_text_add(report->text, "\n");
        }
    }
}

static void add_section(struct report *report, const char *title, enum weir_import_verdict heading)
{
    struct item_groups remarks = {.by_key.arena = &report->arena};
    struct item_groups plain = remarks;
    WEIR_EACH (item, report->import->items, report->import->item_count) {
        WEIR_EACH (remark, item->remarks, item->remark_count)
            if (heading_of(remark->verdict) == heading)
                add_to_group(&remarks, remark->text, item);
        if (heading == WEIR_IMPORT_MAPPED && !item->remark_count)
            add_to_group(&plain, "", item);
    }
    if (!remarks.count && !plain.count)
        return;
    weir_text_format(report->text, "%s:\n", title);
    add_own_remarks(report, &remarks);
    for (size_t i = 0; i < remarks.count; i++) {
        if (remarks.groups[i]->count == 1)
            continue;
        weir_text_format(report->text, "  %s\n", printable(report, remarks.groups[i]->key));
        add_names(report, remarks.groups[i], 4);
    }
    if (plain.count)
        add_names(report, plain.groups[0], 2);
    weir_text_add(report->text, "\n");
}

static void add_package(struct report *report, const struct item_group *package, int width)
{
    struct item_groups kinds = {.by_key.arena = &report->arena};
    size_t changed = 0;
    for (size_t i = 0; i < package->count; i++) {
        changed += package->items[i]->verdict == WEIR_IMPORT_DIFFERS;
        if (package->items[i]->verdict >= WEIR_IMPORT_NEEDS_PERSON)
            add_to_group(&kinds, package->items[i]->kind, package->items[i]);
    }
    weir_text_format(report->text, "  %-*s  %7zu  %s", width, package->key, changed, kinds.count ? "" : "nothing");
    for (size_t i = 0; i < kinds.count; i++)
        weir_text_format(report->text, "%s%s (%zu)", i ? ", " : "", printable(report, kinds.groups[i]->key),
                         kinds.groups[i]->count);
    weir_text_add(report->text, "\n");
}

static void add_packages(struct report *report, const struct item_groups *packages)
{
    enum { WIDEST = 50 };
    size_t width = strlen("package");
    for (size_t i = 0; i < packages->count; i++)
        width = MIN(MAX(width, strlen(packages->groups[i]->key)), WIDEST);
    weir_text_format(report->text, "Packages:\n  %-*s  changed  needs a person for\n", (int)width, "package");
    for (size_t i = 0; i < packages->count; i++)
        add_package(report, packages->groups[i], (int)width);
    weir_text_add(report->text, "\n");
}

void weir_import_describe(struct weir_text *text, const struct weir_import *import)
{
    struct report report = {.text = text, .import = import, .arena.memory = text->memory};
    struct item_groups packages = {.by_key.arena = &report.arena};
    size_t counts[WEIR_IMPORT_NEEDS_PERSON + 1] = {0};
    WEIR_EACH (item, import->items, import->item_count) {
        counts[heading_of(item->verdict)]++;
        if (item->package)
            add_to_group(&packages, printable(&report, item->package), item);
    }
    report.has_packages = packages.count > 1;
    WEIR_EACH (item, import->items, import->item_count)
        if (!item->package && item->verdict >= WEIR_IMPORT_DIFFERS)
            add_to_group(&packages, "(shared by all)", item);
    add_section(&report, "Needs a person", WEIR_IMPORT_NEEDS_PERSON);
    add_section(&report, "Changed in meaning", WEIR_IMPORT_DIFFERS);
    add_section(&report, "Before the first run", WEIR_IMPORT_TO_SET_UP);
    add_section(&report, "Converted", WEIR_IMPORT_MAPPED);
    if (report.has_packages)
        add_packages(&report, &packages);
    weir_text_format(text, "%s. Converted: %zu. Changed in meaning: %zu. Needs a person: %zu.\n",
                     weir_counted_label(import->flow_count, "flow").text,
                     counts[WEIR_IMPORT_MAPPED] + counts[WEIR_IMPORT_TO_SET_UP], counts[WEIR_IMPORT_DIFFERS],
                     counts[WEIR_IMPORT_NEEDS_PERSON]);
    text->failed |= report.arena.exhausted;
    weir_arena_clear(&report.arena);
}
