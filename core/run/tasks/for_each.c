/* An item of the list is its key, and then a value for each entry of `set`. */
#include "base/file.h"
#include "data/values/parse.h"
#include "io/files/source_files.h"
#include "io/text/text_format.h"
#include "plan/request.h"
#include "run/row_sets.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum source { FILES, FOLDERS, ITEMS, QUERY, FLOW, ROWS, SOURCE_COUNT };
static const char *const source_keys[] = {"files", "folders", "items", "query", "flow", "rows"};

enum path_part { PATH, NAME, STEM };
static const char *const path_parts[] = {[PATH] = "path", [NAME] = "name", [STEM] = "stem", NULL};

/* The first that is given, from `first` on. An empty list of items counts. */
static enum source source_from(const struct settings *settings, enum source first)
{
    while (first < SOURCE_COUNT && !setting_node(settings, source_keys[first]))
        first++;
    return first;
}

/* As Windows orders names. Those that differ only in case go by their bytes. */
static int compare_in_any_case(const void *left, const void *right)
{
    const unsigned char *one = *(const unsigned char *const *)left, *other = *(const unsigned char *const *)right;
    while (*one && toupper(*one) == toupper(*other))
        one++, other++;
    return *one || *other ? toupper(*one) - toupper(*other) : weir_compare_strings(left, right);
}

struct search {
    const char *names; /* the last part of the pattern */
    bool wants_folders, ignores_case, is_recursive;
    struct source_files *files;
    struct weir_arena *arena;
};

/* `folder` is a pattern that is empty, or ends in a slash. */
static bool search_folder(const struct search *search, const char *folder, struct weir_error *error)
{
    struct source_files found = {0}, inner = {0}, *files = search->files;
    const char *names = !search->ignores_case ? search->names : search->names[0] == '.' ? ".*" : "*";
    if (!source_files_match(&found, weir_format(search->arena, "%s%s", folder, names), search->wants_folders,
                            search->arena, error) ||
        (search->is_recursive &&
         !source_files_match(&inner, weir_format(search->arena, "%s*", folder), true, search->arena, error)))
        return false;
    WEIR_EACH (path, found.paths, found.count)
        if (fnmatch(search->names, weir_path_base_name(*path), FNM_CASEFOLD) == 0 &&
            WEIR_ARENA_EXTEND(search->arena, files->paths, files->count))
            files->paths[files->count++] = *path;
    WEIR_EACH (path, inner.paths, inner.count) {
        struct weir_text pattern = {.memory = search->arena->memory};
        struct stat status;
        if (lstat(*path, &status) == 0 && S_ISLNK(status.st_mode))
            continue;
        pattern_add_literal(&pattern, span_of(*path));
        weir_text_add(&pattern, "/");
        const char *literal = weir_text_finish(&pattern, search->arena);
        if (!literal || !search_folder(search, literal, error))
            return false;
    }
    return !search->arena->exhausted;
}

static int (*path_order(const struct settings *settings))(const void *, const void *)
{
    return setting_bool(settings, "ignore_case") ? compare_in_any_case : weir_compare_strings;
}

static bool list_paths(const struct settings *settings, enum source source, struct source_files *files,
                       struct weir_arena *arena, struct weir_error *error)
{
    const char *key = source_keys[source], *written = setting_expanded(settings, key, arena, error);
    const char *path = written ? setting_path(settings, key, arena, error) : NULL;
    const char *pattern = path ? setting_pattern(settings, key, arena, error) : NULL;
    *files = (struct source_files){.folder_length = pattern ? strlen(path) - strlen(written) : 0};
    struct search search = {
        NULL, source == FOLDERS, setting_bool(settings, "ignore_case"), setting_bool(settings, "recursive"), files,
        arena};
    if (!pattern || (!search.ignores_case && !search.is_recursive))
        return pattern && source_files_match(files, pattern, search.wants_folders, arena, error);
    size_t length = strlen(pattern);
    while (length > 1 && pattern[length - 1] == '/')
        length--;
    pattern = weir_format(arena, "%.*s", (int)length, pattern);
    search.names = weir_path_base_name(pattern);
    if (!search_folder(&search, weir_format(arena, "%.*s", (int)(search.names - pattern), pattern), error))
        return false;
    if (files->count)
        qsort(files->paths, files->count, sizeof *files->paths, path_order(settings));
    return true;
}

/* The folder in which the pattern starts to look, if there is no such folder; otherwise NULL. */
static const char *missing_folder(const struct settings *settings, enum source source, struct weir_arena *arena)
{
    char *folder = (char *)setting_pattern(settings, source_keys[source], arena, &(struct weir_error){0});
    size_t length = 0, whole = 0;
    for (const char *at = folder; at && *at && !strchr("*?[", *at); at++) {
        at += at[0] == '\\' && at[1];
        whole = *at == '/' ? length : whole;
        folder[length++] = *at;
    }
    if (!whole)
        return NULL;
    folder[whole] = '\0';
    return path_is_missing(folder) ? folder : NULL;
}

/* The path is as the project would write it, so that it can be pasted into another. */
static struct span path_part(const struct source_files *files, size_t index, const char *part)
{
    const char *path = files->paths[index] + files->folder_length, *name = weir_path_base_name(path);
    const char *dot = strrchr(name, '.');
    switch (text_as_choice(part, path_parts)) {
    case NAME:
        return span_of(name);
    case STEM:
        return (struct span){name, dot && dot != name ? (size_t)(dot - name) : strlen(name)};
    default:
        return span_of(strcmp(path, "-") == 0 ? "./-" : path);
    }
}

/* The whole item, or the part of that number. It has no bytes if there are fewer parts. */
static struct span item_part(const char *item, const char *delimiter, const char *part)
{
    int position = delimiter && *delimiter ? text_as_position(part, INT_MAX) : -1;
    struct span mark = position >= 0 ? delimiter_bytes(delimiter) : span_of("");
    for (int i = 0; item && i < position; i++)
        item = (item = memmem(item, strlen(item), mark.bytes, mark.length)) ? item + mark.length : NULL;
    const char *end = item && position >= 0 ? memmem(item, strlen(item), mark.bytes, mark.length) : NULL;
    return (struct span){item, end ? (size_t)(end - item) : item ? strlen(item) : 0};
}

static bool find_column(const struct weir_schema *schema, const struct weir_node *entry, size_t *column,
                        struct weir_error *error)
{
    struct weir_spelling spelling = {.wanted = entry->text};
    int found = weir_schema_find(schema, entry->text);
    found = found < 0 ? text_as_position(entry->text, schema->count) : found;
    for (size_t i = 0; found < 0 && i < schema->count; i++)
        weir_spelling_offer(&spelling, schema->fields[i].name);
    *column = (size_t)found;
    return found >= 0 || weir_fail_setting(error, "set", "the rows have no column %s%s", entry->text,
                                           weir_spelling_hint(&spelling).text);
}

/* ---- Checking */

static bool check_flow_rows(struct check *check, const struct weir_node *entries, size_t count)
{
    const struct weir_flow *flow = weir_plan_flow(check->plan, setting_text(&check->settings, "flow"));
    const struct weir_component *component;
    size_t output, column;
    struct weir_error error = {0};
    if (!flow || flow->problem_count)
        return true;
    if (!flow_find_rows(flow, setting_text(&check->settings, "output"), &component, &output, &error))
        return check_error(check, "output", &error);
    const struct weir_schema *schema = &component->outputs[output].schema;
    WEIR_EACH (entry, entries, component->outputs[output].known ? count : 0) {
        /* A source that is not there yet may have more columns than it declares. */
        if (!find_column(schema, entry, &column, &error) && !component->internal->unread_source)
            return check_error(check, "set", &error);
        if (column < schema->count && schema->fields[column].type.kind != WEIR_TEXT &&
            !check_variable_takes(check, "set", entry->key, schema->fields[column].type))
            return false;
    }
    return true;
}

static bool check_items(struct check *check, const struct weir_node *entry)
{
    size_t count;
    const struct weir_node *items = setting_items(&check->settings, "items", &count);
    struct weir_parameter variable = *plan_parameter(check->plan, entry->key);
    struct weir_error error = {0};
    WEIR_EACH (item, items, count)
        if (!item->is_null && !strstr(item->text, "${") && !variable_take(&variable, item->text, check->arena, &error))
            return check_error(check, "items", &error);
    return true;
}

/* The tasks of the project's jobs lie no deeper than its file may nest. */
static bool some_task_fetches(const struct weir_node *owners, const char *name)
{
    WEIR_EACH (owner, owners ? owners->items : NULL, owners ? owners->count : 0) {
        const char *as = weir_node_text(owner, "as");
        if ((as && strcmp(as, name) == 0) || some_task_fetches(weir_node_get(owner, "tasks"), name))
            return true;
    }
    return false;
}

static bool check_for_each(struct check *check)
{
    const struct settings *settings = &check->settings;
    enum source source = source_from(settings, FILES);
    if (source == SOURCE_COUNT || source_from(settings, source + 1) != SOURCE_COUNT)
        return check_problem(check, NULL, "give it one of files, folders, items, query, flow and rows");
    const char *connection = setting_text(settings, "connection");
    if (!check_row_source(check))
        return false;
    if (source > FOLDERS && (setting_bool(settings, "ignore_case") || setting_bool(settings, "recursive")))
        return check_problem(check, NULL, "ignore_case and recursive go with files or folders");
    const char *delimiter = setting_text(settings, "delimiter");
    if (delimiter && (source != ITEMS || !*delimiter))
        return check_problem(check, "delimiter", "delimiter goes with items, and cannot be empty");
    size_t count;
    setting_items(settings, source_keys[source], &count);
    check->component->detail = source == ITEMS ? weir_format(check->arena, "%s", weir_counted_label(count, "item").text)
                               : source == QUERY ? connection
                                                 : setting_text(settings, source_keys[source]);
    const struct weir_node *entries = setting_items(settings, "set", &count);
    if (source <= FOLDERS && !plan_inheritance(check->plan, WEIR_PLAIN_TEXT, check->component->detail).is_pending) {
        const char *folder = missing_folder(settings, source, check->arena);
        if (folder)
            check->component->caution = weir_format(check->arena, "there is no folder %s yet", folder);
    }
    if (source == FLOW)
        return check_flow_rows(check, entries, count);
    if (source == ROWS && !some_task_fetches(weir_node_get(check->plan->root, "jobs"), check->component->detail))
        return check_problem(check, "rows", "no task fetches rows as %s", check->component->detail);
    WEIR_EACH (entry, entries, source <= ITEMS ? count : 0) {
        if (delimiter && text_as_position(entry->text, INT_MAX) >= 0)
            continue;
        if (text_as_choice(entry->text, source == ITEMS ? CHOICES("item") : path_parts) < 0)
            return check_problem_at(check, "set", entry, "%s can be set to %s, not %s", entry->key,
                                    source == ITEMS ? "item" : "path, name or stem", entry->text);
        if (source == ITEMS && !check_items(check, entry))
            return false;
    }
    return true;
}

static void sample_first(struct check *check)
{
    const struct settings *settings = &check->settings;
    enum source source = source_from(settings, FILES);
    struct source_files files = {0};
    struct weir_error ignored;
    size_t count, item_count;
    const struct weir_node *entries = setting_items(settings, "set", &count);
    const struct weir_node *items = setting_items(settings, "items", &item_count);
    if (source <= FOLDERS)
        list_paths(settings, source, &files, check->arena, &ignored);
    const char *item =
        item_count && items->text ? plan_expand(check->plan, items->text, EXPAND_TEXT, check->arena, &ignored) : NULL;
    WEIR_EACH (entry, entries, count) {
        struct span part = files.count ? path_part(&files, 0, entry->text)
                                       : item_part(item, setting_text(settings, "delimiter"), entry->text);
        const char *value = part.bytes ? weir_arena_copy(check->arena, part.bytes, part.length) : NULL;
        if (value)
            check_sample_variable(check, entry->key, value, true);
    }
}

/* ---- Making the list */

struct loop {
    enum source source;
    int (*order)(const void *left, const void *right);
    const struct weir_node *entries;
    size_t count;
    struct weir_parameter *values; /* for each entry, as is: */
    size_t *columns;
    const struct weir_schema *schema;
    struct weir_text item;
    struct item_list list;
};

/* It may be a slip, or a share that is not mounted. */
static void tell_of_no_paths(struct attempt *attempt, enum source source)
{
    const char *folder = missing_folder(&attempt->settings, source, &attempt->arena);
    const char *path = setting_path(&attempt->settings, source_keys[source], &attempt->arena, &(struct weir_error){0});
    if (folder)
        attempt_note(attempt, WEIR_NOTE_REMARK, "there is no folder %s, so the loop makes no turn", folder);
    else if (path)
        attempt_note(attempt, WEIR_NOTE_REMARK, "no %s match %s", source_keys[source], path);
}

static bool add_paths(struct attempt *attempt, void *context, struct weir_error *error)
{
    struct loop *loop = context;
    struct source_files files;
    bool fine = list_paths(&attempt->settings, loop->source, &files, &attempt->arena, error);
    if (fine && !files.count)
        tell_of_no_paths(attempt, loop->source);
    for (size_t i = 0; fine && i < files.count; i++) {
        for (size_t entry = 0; entry <= loop->count; entry++) {
            struct span part = path_part(&files, i, entry ? loop->entries[entry - 1].text : NULL);
            if (entry && !utf8_is_valid(part.bytes, part.length))
                return weir_fail(error, "the name %s is not UTF-8; rename it",
                                 weir_excerpt(part.bytes, part.length).text);
            item_add_value(&loop->item, &part);
        }
        fine = item_end(&loop->item, &loop->list, error);
    }
    return fine;
}

static bool add_items(struct attempt *attempt, struct loop *loop, struct weir_error *error)
{
    size_t count;
    const struct weir_node *items = setting_items(&attempt->settings, "items", &count);
    WEIR_EACH (item, items, count) {
        const char *text = plan_expand(attempt->settings.plan, item->text, EXPAND_TEXT, &attempt->arena, error);
        if (!text)
            return false;
        for (size_t entry = 0; entry <= loop->count; entry++) {
            struct span part = item_part(text, setting_text(&attempt->settings, "delimiter"),
                                         entry ? loop->entries[entry - 1].text : NULL);
            if (!part.bytes && !item->is_null)
                return weir_fail_setting(error, "items", "the item %s has no part %s",
                                         weir_excerpt(item->text, strlen(item->text)).text,
                                         loop->entries[entry - 1].text);
            item_add_value(&loop->item, item->is_null ? NULL : &part);
        }
        if (!item_end(&loop->item, &loop->list, error))
            return false;
    }
    return true;
}

static bool find_columns(void *context, const struct weir_schema *schema, struct weir_error *error)
{
    struct loop *loop = context;
    loop->schema = schema;
    for (size_t i = 0; i < loop->count; i++)
        if (!find_column(schema, &loop->entries[i], &loop->columns[i], error))
            return false;
    return true;
}

static bool add_rows(void *context, const struct batch *batch, struct weir_error *error)
{
    struct loop *loop = context;
    for (uint32_t row = 0; row < batch->rows; row++) {
        item_add_value(&loop->item, NULL);
        WEIR_EACH (column, loop->columns, loop->count)
            if (!item_add_cell(&loop->item, &loop->schema->fields[*column], &batch->columns[*column], row, error))
                return false;
        if (!item_end(&loop->item, &loop->list, error))
            return false;
    }
    return true;
}

static bool add_fetched_rows(struct attempt *attempt, void *loop, struct weir_error *error)
{
    (void)error;
    return attempt_fetch_rows(attempt, (struct wanted_rows){NULL, find_columns, add_rows, loop});
}

static bool add_held_rows(void *context, struct row_set *set, struct weir_error *error)
{
    struct loop *loop = context;
    struct span row;
    bool fine = find_columns(loop, &set->schema, error);
    for (uint64_t i = 0; fine && i < set->list.count && (fine = item_list_next(&set->list, &row, error)); i++) {
        item_add_value(&loop->item, NULL);
        WEIR_EACH (column, loop->columns, loop->count) {
            const char *value = row.bytes;
            for (size_t before = *column; before; before--)
                item_next_value(&value);
            weir_text_append(&loop->item, value, strlen(value) + 1);
        }
        fine = item_end(&loop->item, &loop->list, error);
    }
    return fine;
}

/* ---- Going through it */

/* A path is known by itself, and anything else by a hash. */
static bool next_turn(struct loop *loop, struct turn *turn, struct weir_label *hash, struct weir_error *error)
{
    struct span item;
    if (!item_list_next(&loop->list, &item, error))
        return false;
    *hash = weir_label_format("%016llx", (unsigned long long)XXH3_64bits(item.bytes, item.length));
    *turn = (struct turn){.number = turn->number + 1,
                          .count = loop->list.count,
                          .item = loop->source <= FOLDERS ? item.bytes + 1 : hash->text,
                          .values = loop->values,
                          .value_count = loop->count};
    item_next_value(&item.bytes);
    for (size_t i = 0; i < loop->count; i++) {
        const char *value = item_next_value(&item.bytes);
        loop->values[i] =
            (struct weir_parameter){.name = loop->entries[i].key, .value = value ? value : "", .is_null = !value};
    }
    return true;
}

/* The list is made anew, and may have lost what the earlier turns dealt with. */
static bool count_done(struct loop *loop, const struct turn *failed, uint64_t *done, struct weir_error *error)
{
    struct weir_label hash;
    bool is_found = loop->source <= FOLDERS;
    for (struct turn turn = {0}; turn.number < loop->list.count;) {
        if (!next_turn(loop, &turn, &hash, error))
            return false;
        int order = loop->order(&turn.item, &failed->item);
        if (loop->source <= FOLDERS ? order <= 0 : order == 0 && (!is_found || turn.number == failed->number)) {
            *done = turn.number - (order == 0 && !failed->is_half_done);
            is_found = true;
        }
    }
    return is_found ? item_list_rewind(&loop->list, error)
                    : weir_fail(error,
                                "the list no longer has the item of turn %s, which failed, so the loop cannot "
                                "go on from there; run the job without --resume",
                                weir_count_label(failed->number).text);
}

static bool run_turns(struct attempt *attempt, struct loop *loop, struct weir_error *error)
{
    struct turn failed = attempt_failed_turn(attempt), turn = {0};
    struct weir_label hash;
    uint64_t done = 0;
    bool fine = loop->source == ITEMS ? add_items(attempt, loop, error)
                : loop->source == ROWS
                    ? attempt_read_rows(attempt, setting_text(&attempt->settings, "rows"), add_held_rows, loop, error)
                    : attempt_use_data(attempt, loop->source <= FOLDERS ? add_paths : add_fetched_rows, loop);
    fine = fine && item_list_rewind(&loop->list, error) &&
           (!failed.number || count_done(loop, &failed, &done, error)) &&
           (!failed.is_half_done || attempt_run_tasks(attempt, &failed));
    while (fine && turn.number < loop->list.count && !turn.is_last)
        fine = next_turn(loop, &turn, &hash, error) && (turn.number <= done || attempt_run_tasks(attempt, &turn));
    return fine;
}

static bool run_for_each(struct attempt *attempt, struct weir_error *error)
{
    struct loop loop = {.source = source_from(&attempt->settings, FILES),
                        .order = path_order(&attempt->settings),
                        .list = attempt_new_list(attempt)};
    loop.item.memory = loop.list.buffer.memory;
    loop.entries = setting_items(&attempt->settings, "set", &loop.count);
    loop.values = WEIR_ARENA_NEW(&attempt->arena, struct weir_parameter, loop.count);
    loop.columns = WEIR_ARENA_NEW(&attempt->arena, size_t, loop.count);
    bool succeeded = loop.values && loop.columns && run_turns(attempt, &loop, error);
    weir_text_free(&loop.item);
    item_list_free(&loop.list);
    return succeeded;
}

static const struct weir_property *const properties[] = {
    PROPERTY(.key = "files", .kind = WEIR_PROPERTY_READ_PATH,
             .help = "A pattern; a turn for each file, in order of name"),
    PROPERTY(.key = "folders", .kind = WEIR_PROPERTY_READ_PATH,
             .help = "A pattern; a turn for each folder, in order of name"),
    PROPERTY(.key = "items", .kind = WEIR_PROPERTY_TEMPLATES, .help = "A turn for each of these"),
    &rows_connection_property,
    &rows_query_property,
    &rows_flow_property,
    &rows_output_property,
    PROPERTY(.key = "rows", .kind = WEIR_PROPERTY_TEXT, .advanced = true,
             .help = "A turn for each row that an earlier `rows` task fetched under this name"),
    PROPERTY(.key = "set", .kind = WEIR_PROPERTY_VARIABLE_MAP,
             .help = "Variables to set for each turn: to path, name or stem; to item; or to a column or its number"),
    PROPERTY(.key = "ignore_case", .kind = WEIR_PROPERTY_BOOL, .default_value = "false", .advanced = true,
             .help = "The last part of the pattern matches in any case, and the order ignores case"),
    PROPERTY(.key = "recursive", .kind = WEIR_PROPERTY_BOOL, .default_value = "false", .advanced = true,
             .help = "Looks in all subfolders too, but not through links"),
    PROPERTY(.key = "delimiter", .kind = WEIR_PROPERTY_TEXT, .advanced = true,
             .help = "Splits each item into parts, which `set` takes by their numbers"),
    &transaction_property,
    &max_errors_property,
    NULL};

const struct task_def for_each_task = {
    .type = TASK_TYPE(.name = "for_each", .title = "For Each Loop",
                      .summary = "Repeats its tasks for each file, folder, item or row",
                      .synonyms = "foreach, iterate, enumerator",
                      .manual = "The list is fixed before the first turn, and may be empty. `path` starts from the "
                                "project's folder, and `stem` is the name without its last extension. A value that the "
                                "loop sets is never read as a pattern.\n\n"
                                "```yaml\n"
                                "files:\n"
                                "  type: for_each\n"
                                "  files: inbox/*.csv\n"
                                "  set: {file: path}\n"
                                "  transaction: true\n"
                                "  tasks:\n"
                                "    load: {type: flow, flow: orders}\n"
                                "```\n",
                      .is_container = true, .properties = properties),
    .check = check_for_each,
    .sample = sample_first,
    .run = run_for_each,
};
