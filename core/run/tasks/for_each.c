/* An item of the list is its key, and then a value for each entry of `set`. Each is a mark, its text and a NUL. */
#include "base/file.h"
#include "data/values/format.h"
#include "exec/runtime.h"
#include "io/db/database.h"
#include "io/files/source_files.h"
#include "plan/connection.h"
#include "plan/request.h"
#include "run/item_list.h"
#include "run/runner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum source { FILES, FOLDERS, ITEMS, QUERY, FLOW, SOURCE_COUNT };
static const char *const source_keys[] = {"files", "folders", "items", "query", "flow"};

enum path_part { PATH, NAME, STEM };
static const char *const path_parts[] = {[PATH] = "path", [NAME] = "name", [STEM] = "stem", NULL};

/* The first that is given, from `first` on. An empty list of items counts. */
static enum source source_from(const struct settings *settings, enum source first)
{
    while (first < SOURCE_COUNT && !setting_node(settings, source_keys[first]))
        first++;
    return first;
}

static bool list_paths(const struct settings *settings, enum source source, struct source_files *files,
                       struct weir_arena *arena, struct weir_error *error)
{
    const char *key = source_keys[source], *written = setting_expanded(settings, key, arena, error);
    const char *path = written ? setting_path(settings, key, arena, error) : NULL;
    const char *pattern = path ? setting_pattern(settings, key, arena, error) : NULL;
    *files = (struct source_files){.folder_length = pattern ? strlen(path) - strlen(written) : 0};
    return pattern && source_files_match(files, pattern, source == FOLDERS, arena, error);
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

static bool find_column(const struct weir_schema *schema, const struct weir_node *entry, size_t *column,
                        struct weir_error *error)
{
    struct weir_spelling spelling = {.wanted = entry->text};
    int found = weir_schema_find(schema, entry->text);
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

static bool check_for_each(struct check *check)
{
    const struct settings *settings = &check->settings;
    enum source source = source_from(settings, FILES);
    if (source == SOURCE_COUNT || source_from(settings, source + 1) != SOURCE_COUNT)
        return check_problem(check, NULL, "give it one of files, folders, items, query and flow");
    const char *connection = setting_text(settings, "connection");
    if ((source == QUERY) != (connection != NULL))
        return check_problem(check, "connection", "connection and query go together");
    if (source != FLOW && setting_node(settings, "output"))
        return check_problem(check, "output", "output goes with flow");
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
    struct weir_error error = {0};
    const struct connection_def *def = connection ? sessions_def(check->sessions, connection) : NULL;
    if (def && !def->driver)
        return check_problem(check, "connection", "%s is not a database", connection);
    if (def)
        return def->check_sql(def, check->plan, setting_text(settings, "query"), check->arena, &error) ||
               check_error(check, "query", &error);
    WEIR_EACH (entry, entries, count) {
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
    WEIR_EACH (entry, entries, count) {
        struct span part = files.count ? path_part(&files, 0, entry->text) : (struct span){0};
        const char *value = files.count  ? weir_arena_copy(check->arena, part.bytes, part.length)
                            : item_count ? plan_expand(check->plan, items->text, EXPAND_TEXT, check->arena, &ignored)
                                         : NULL;
        if (value)
            check_sample_variable(check, entry->key, value, true);
    }
}

/* ---- Making the list */

struct loop {
    enum source source;
    const struct weir_node *entries;
    size_t count;
    struct weir_parameter *values; /* for each entry, as is: */
    size_t *columns;
    const struct weir_schema *schema;
    struct weir_text item;
    struct item_list list;
};

static void add_value(struct weir_text *item, const struct span *text)
{
    weir_text_add(item, text ? "=" : "-");
    weir_text_append(item, text ? text->bytes : "", text ? text->length : 0);
    weir_text_append(item, "", 1);
}

static bool end_item(struct loop *loop, struct weir_error *error)
{
    bool added =
        !loop->item.failed && item_list_add(&loop->list, (struct span){loop->item.bytes, loop->item.length}, error);
    weir_text_truncate(&loop->item, 0);
    return added;
}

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
            add_value(&loop->item, &part);
        }
        fine = end_item(loop, error);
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
        for (size_t entry = 0; entry <= loop->count; entry++)
            add_value(&loop->item, item->is_null ? NULL : &(struct span){text, strlen(text)});
        if (!end_item(loop, error))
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
        add_value(&loop->item, NULL);
        for (size_t i = 0; i < loop->count; i++) {
            struct value value = column_get(&batch->columns[loop->columns[i]], row);
            weir_text_add(&loop->item, value.is_null ? "-" : "=");
            if (!value_append_for_variable(&loop->item, &loop->schema->fields[loop->columns[i]], &value, error))
                return false;
            weir_text_append(&loop->item, "", 1);
        }
        if (!end_item(loop, error))
            return false;
    }
    return true;
}

/* A query is a flow of one source. */
static bool run_for_rows(struct attempt *attempt, void *context, struct weir_error *error)
{
    (void)error;
    const struct settings *settings = &attempt->settings;
    const struct loop *loop = context;
    struct wanted_rows rows = {setting_text(settings, "output"), find_columns, add_rows, context};
    if (loop->source == FLOW)
        return attempt_run_flow(
            attempt, weir_node_get(weir_node_get(settings->plan->root, "flows"), setting_text(settings, "flow")),
            &rows);
    unsigned line = settings->node->line;
    struct weir_node keys[] = {{.key = "type", .text = "db_source", .line = line},
                               *setting_node(settings, "connection"),
                               *setting_node(settings, "query")};
    struct weir_node source = {
        .kind = WEIR_MAP, .key = "query", .items = keys, .count = WEIR_COUNT(keys), .line = line};
    struct weir_node components = {.kind = WEIR_MAP, .key = "components", .items = &source, .count = 1, .line = line};
    struct weir_node flow = {.kind = WEIR_MAP, .key = "", .items = &components, .count = 1, .line = line};
    return attempt_run_flow(attempt, &flow, &rows);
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
    for (size_t i = 0; i < loop->count; i++) {
        item.bytes += strlen(item.bytes) + 1;
        loop->values[i] = (struct weir_parameter){
            .name = loop->entries[i].key, .value = item.bytes + 1, .is_null = *item.bytes == '-'};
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
        int order = strcmp(turn.item, failed->item);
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
    bool fine = loop->source == ITEMS
                    ? add_items(attempt, loop, error)
                    : attempt_use_data(attempt, loop->source <= FOLDERS ? add_paths : run_for_rows, loop);
    fine = fine && item_list_rewind(&loop->list, error) &&
           (!failed.number || count_done(loop, &failed, &done, error)) &&
           (!failed.is_half_done || attempt_run_tasks(attempt, &failed));
    while (fine && turn.number < loop->list.count && !turn.is_last)
        fine = next_turn(loop, &turn, &hash, error) && (turn.number <= done || attempt_run_tasks(attempt, &turn));
    return fine;
}

static bool run_for_each(struct attempt *attempt, struct weir_error *error)
{
    struct weir_run *run = attempt->run;
    struct loop loop = {
        .source = source_from(&attempt->settings, FILES),
        .item.memory = &run->memory,
        .list = {.buffer.memory = &run->memory,
                 .spill = spill_file_start((struct spill_target){.host = run->host, .folder = run->options.temp_dir})}};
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
    PROPERTY(.key = "connection", .kind = WEIR_PROPERTY_CONNECTION, .help = "The database of the query"),
    PROPERTY(.key = "query", .kind = WEIR_PROPERTY_SQL, .help = "A turn for each row of this query"),
    PROPERTY(.key = "flow", .kind = WEIR_PROPERTY_FLOW,
             .help = "Runs this flow first; then a turn for each of its rows"),
    PROPERTY(.key = "output", .kind = WEIR_PROPERTY_TEXT, .advanced = true,
             .help = "Which rows of the flow: component or component.output; else the one output that nothing reads"),
    PROPERTY(.key = "set", .kind = WEIR_PROPERTY_VARIABLE_MAP,
             .help = "Variables to set for each turn: to path, name or stem; to item; or to a column"),
    &transaction_property,
    NULL};

const struct task_def for_each_task = {
    .type = TASK_TYPE(.name = "for_each", .title = "For Each Loop",
                      .summary = "Repeats its tasks for each file, folder, item or row",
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
