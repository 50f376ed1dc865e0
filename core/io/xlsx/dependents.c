#include "io/xlsx/dependents.h"

#include "base/folding.h"
#include "io/xlsx/formula.h"

#include <stdlib.h>

/* Excel allows a formula 8,192 characters. */
#define MAX_FORMULA_BYTES (64 * KILOBYTE)

struct formula_scan {
    struct dependents *found;
    struct referent *user; /* whose formulas are being read */
    struct weir_text text;
    bool is_shared_string;
};

/* A sheet's key has a ! after it, and no quotes. */
struct referent *dependents_get(struct dependents *found, struct span name, bool is_sheet)
{
    struct weir_text *key = &found->key;
    key->failed |= !WEIR_RESERVE(key->memory, key->bytes, key->capacity, FOLDED_ROOM(name.length) + 2);
    if (key->failed)
        return NULL;
    char *out = key->bytes;
    for (const char *in = key->bytes, *end = fold_case(key->bytes, name.bytes, name.length); in < end; in++)
        if (*in != '\'')
            *out++ = *in;
    stpcpy(out, is_sheet ? "!" : "");
    return name_table_get(&found->referents, key->bytes);
}

/* These two give NULL or false when out of memory. */
static struct referent *declare(struct dependents *found, const char *name, bool is_sheet)
{
    struct referent *referent = dependents_get(found, span_of(name), is_sheet);
    if (referent || found->key.failed)
        return referent;
    const char *key = weir_arena_text(&found->arena, found->key.bytes);
    referent = WEIR_ARENA_NEW(&found->arena, struct referent, 1);
    if (!key || !referent || !(referent->name = weir_arena_text(&found->arena, name)))
        return NULL;
    return name_table_put(&found->referents, key, referent) ? referent : NULL;
}

static bool add_user(struct dependents *found, struct referent *used, struct referent *user)
{
    if (!used || !user)
        return false;
    if (used->user_count && used->users[used->user_count - 1] == user)
        return true;
    if (!WEIR_ARENA_EXTEND(&found->arena, used->users, used->user_count))
        return false;
    used->users[used->user_count++] = user;
    return true;
}

/* A range of sheets, as in Jan:Dec!A1, takes in those between, and INDIRECT may name any. */
static bool read_formula(struct formula_scan *scan)
{
    struct dependents *found = scan->found;
    const char *formula = weir_text_string(&scan->text);
    struct span word;
    for (const char *rest = formula; formula_next_word(&rest, &word);) {
        bool is_sheet = *rest == '!';
        bool is_open = is_sheet
                           ? memchr(word.bytes, ':', word.length) || (word.bytes > formula && word.bytes[-1] == ':')
                           : strncasecmp(word.bytes, "INDIRECT(", strlen("INDIRECT(")) == 0;
        struct referent *used = dependents_get(found, word, is_sheet);
        if ((used || is_open) && !add_user(found, is_open ? &found->replaced : used, scan->user))
            return false;
    }
    return !found->key.failed;
}

bool dependents_use_string(const struct dependents *found, uint64_t index)
{
    return index / 8 >= found->used_string_bytes || found->used_strings[index / 8] >> index % 8 & 1;
}

static bool scan_start(struct xml_part *part, const char *name, const char **attributes)
{
    struct formula_scan *scan = part->context;
    bool is_name = strcmp(name, "definedName") == 0;
    if (strcmp(name, "c") == 0)
        scan->is_shared_string = strcmp(attribute_value(attributes, "t"), "s") == 0;
    if (is_name || strcmp(name, "f") == 0 || (scan->is_shared_string && strcmp(name, "v") == 0)) {
        weir_text_truncate(&scan->text, 0);
        part->text = &scan->text;
    }
    return !is_name || (scan->user = declare(scan->found, attribute_value(attributes, "name"), false));
}

static bool scan_end(struct xml_part *part, const char *name)
{
    struct formula_scan *scan = part->context;
    if (!part->text)
        return true;
    part->text = NULL;
    if (strcmp(name, "v") != 0)
        return !scan->user || read_formula(scan);
    /* Each string takes some bytes of its part, so a larger index names none. */
    unsigned long long index = strtoull(weir_text_string(&scan->text), NULL, 10);
    if (index / 8 < scan->found->used_string_bytes)
        scan->found->used_strings[index / 8] |= (uint8_t)(1U << index % 8);
    return true;
}

static bool scan_part(struct dependents *found, const char *name, struct referent *user, struct weir_error *error)
{
    struct formula_scan scan = {.found = found, .user = user, .text = {.memory = found->arena.memory}};
    struct xml_part part = {scan_start, scan_end, &scan, .max_text = MAX_FORMULA_BYTES};
    bool fine = xml_part_read(&part, &found->workbook->archive, name, error);
    weir_text_free(&scan.text);
    return fine;
}

static bool start_in_table(struct xml_part *part, const char *name, const char **attributes)
{
    struct formula_scan *scan = part->context;
    return strcmp(name, "table") != 0 ||
           add_user(scan->found, scan->user, declare(scan->found, attribute_value(attributes, "displayName"), false));
}

/* Makes the sheet's tables users of `owner`, which has no name if the sheet is replaced. */
static bool declare_tables(struct dependents *found, const struct worksheet *sheet, struct referent *owner,
                           struct weir_error *error)
{
    struct archive *archive = &found->workbook->archive;
    struct weir_arena scratch = {.memory = found->arena.memory};
    struct relations relations;
    bool fine = relations_read(&relations, archive, sheet->part, &scratch, error);
    /* The workbook keeps the other half of these, and Excel takes one half for damage. */
    if (fine && !owner->name && (related_part(&relations, "slicer") || related_part(&relations, "timeline")))
        fine = weir_fail_setting(error, "sheet", "%s: sheet %s has slicers; remove them, or set sheet to another",
                                 archive->path, sheet->name);
    WEIR_EACH (relation, relations.items, relations.count)
        if (fine && strcmp(relation->type, "table") == 0)
            fine = xml_part_read(
                &(struct xml_part){start_in_table, .context = &(struct formula_scan){.found = found, .user = owner}},
                archive, relation->part, error);
    weir_arena_clear(&scratch);
    return fine;
}

static bool make_room_for_strings(struct dependents *found)
{
    enum { MIN_STRING_BYTES = 5 };
    struct archive *archive = &found->workbook->archive;
    const char *part = related_part(&found->workbook->of_main_part, "sharedStrings");
    zip_stat_t facts;
    if (!part || zip_stat(archive->zip, part, ZIP_FL_NOCASE, &facts) != 0)
        return true;
    found->used_string_bytes = MIN(facts.size / MIN_STRING_BYTES / 8 + 1, 4 * MEGABYTE);
    found->used_strings = WEIR_ARENA_NEW(&found->arena, uint8_t, found->used_string_bytes);
    return found->used_strings != NULL;
}

static bool read_references(struct dependents *found, const bool *is_replaced, const bool *is_changed,
                            struct referent *lost_tables, struct weir_error *error)
{
    struct workbook *workbook = found->workbook;
    for (size_t index = 0; index < workbook->sheet_count; index++) {
        struct referent *sheet = declare(found, workbook->sheets[index].name, true);
        if (!sheet || (is_changed[index] && !add_user(found, &found->replaced, sheet)) ||
            !declare_tables(found, &workbook->sheets[index], is_replaced[index] ? lost_tables : sheet, error))
            return false;
    }
    /* Twice, since a name may use one that is defined after it. */
    for (int pass = 0; pass < 2; pass++)
        if (!scan_part(found, workbook->main_part, NULL, error))
            return false;
    for (size_t index = 0; index < workbook->sheet_count; index++) {
        struct referent *sheet = declare(found, workbook->sheets[index].name, true);
        if (!sheet || (!is_replaced[index] && !scan_part(found, workbook->sheets[index].part, sheet, error)))
            return false;
    }
    WEIR_EACH (other, workbook->other_sheets, workbook->other_sheet_count)
        if (other->part && !scan_part(found, other->part, NULL, error))
            return false;
    return true;
}

static void propagate_staleness(struct referent *first)
{
    for (struct referent *last = first, *referent = first; referent; referent = referent->next_in_queue) {
        WEIR_EACH (user, referent->users, referent->user_count) {
            if (!(*user)->is_stale) {
                (*user)->is_stale = true;
                last = last->next_in_queue = *user;
            }
        }
    }
}

bool dependents_find(struct dependents *found, struct workbook *workbook, const bool *is_replaced,
                     const bool *is_changed, struct weir_error *error)
{
    struct weir_memory *memory = workbook->arena.memory;
    struct referent lost_tables = {0};
    *found = (struct dependents){workbook, {.memory = memory}, {.arena = &found->arena}, .key.memory = memory};
    if (!make_room_for_strings(found) || !read_references(found, is_replaced, is_changed, &lost_tables, error))
        return false;
    WEIR_EACH (table, lost_tables.users, lost_tables.user_count) {
        if ((*table)->user_count)
            return fail_lost_table(workbook, (*table)->name, (*table)->users[0]->name, error);
        (*table)->is_lost = true;
    }
    propagate_staleness(&found->replaced);
    return true;
}

bool fail_lost_table(const struct workbook *workbook, const char *table, const char *user, struct weir_error *error)
{
    return weir_fail_setting(error, "sheet",
                             "%s: %s uses the table %s, which would go with the sheet that is replaced; convert the "
                             "table to a range, or set sheet to another",
                             workbook->archive.path, user, table);
}

void dependents_free(struct dependents *found)
{
    weir_text_free(&found->key);
    weir_arena_clear(&found->arena);
}
