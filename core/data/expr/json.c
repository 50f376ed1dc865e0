/* Values inside JSON text. A path is T-SQL's, as $.a."b c"[0], or a JSON Pointer. */
#include "data/expr/kernels.h"
#include "data/json/json_text.h"

struct json_path {
    struct span *steps;
    size_t count;
};

/* Takes .name, ."name" or [0] off the path. The step points nowhere if it is none of them. */
static struct span dotted_step(const char **path)
{
    const char *at = *path, *closer = at[0] == '[' ? "]" : at[0] == '.' && at[1] == '"' ? "\"" : "";
    struct span step = {at + 1 + (*closer == '"'), 0};
    step.length = strcspn(step.bytes, *closer ? closer : ".[*");
    bool is_sound = *closer ? step.bytes[step.length] == *closer : at[0] == '.' && step.length > 0;
    if (!is_sound || (*closer == ']' && json_step_index(step) == SIZE_MAX))
        return (struct span){0};
    *path = step.bytes + step.length + strlen(closer);
    return step;
}

static size_t path_room(struct span written)
{
    return written.length * sizeof(struct span) + 2 * (written.length + 1);
}

static bool read_path(struct span written, void *room, struct json_path *path)
{
    *path = (struct json_path){.steps = room};
    char *copy = (char *)(path->steps + written.length), *names = mempcpy(copy, written.bytes, written.length);
    *names++ = '\0';
    bool is_pointer = copy[0] != '$';
    for (const char *at = copy + !is_pointer; *at;) {
        struct span step = !is_pointer  ? dotted_step(&at)
                           : *at == '/' ? json_pointer_step(&at, names)
                                        : (struct span){0};
        if (!step.bytes)
            return false;
        names += step.length;
        path->steps[path->count++] = step;
    }
    return true;
}

struct expr *bind_json_path(struct compiler *compiler, struct expr *model)
{
    const struct expr *path = model->arguments[1];
    void *room = weir_arena_alloc(compiler->arena, 1, path_room(path->constant.span));
    if (room && !read_path(path->constant.span, room, &(struct json_path){0}))
        return compiler_fail(compiler, path->source, "write the path as $.lines[0].sku, or as /lines/0/sku");
    return room ? expr_finish(compiler, model) : NULL;
}

struct json_search {
    struct json_cursor cursor;
    struct weir_text key;
    struct span found; /* points nowhere until then */
    bool is_repeated;
};

static bool search_value(struct json_search *search, const struct span *steps, size_t left)
{
    struct json_cursor *cursor = &search->cursor;
    char first = json_peek(cursor);
    const char *start = cursor->at;
    if (left == 0 || (first != '{' && first != '[')) {
        bool is_valid = json_pass_value(cursor);
        if (left == 0)
            search->found = (struct span){start, (size_t)(cursor->at - start)};
        return is_valid;
    }
    if (!json_enter(cursor))
        return false;
    size_t index = json_step_index(*steps), matches = 0;
    for (size_t count = 0; json_has_next(cursor, first == '{' ? '}' : ']', count); count++) {
        struct span key = {0};
        if (first == '{' && !json_pass_key(cursor, &key))
            return false;
        bool is_match = key.bytes ? spans_match(json_key_text(cursor, key, &search->key), *steps) : count == index;
        search->is_repeated |= is_match && matches++ > 0;
        if (!(is_match ? search_value(search, steps + 1, left - 1) : json_pass_value(cursor)))
            return false;
    }
    return !cursor->expected;
}

/* False, with the row NULL or failed, if nothing but null is there. */
static bool find_value(struct text_result *writer, struct span text, struct span *found)
{
    struct call *call = writer->call;
    const struct json_path *path = call->scratch;
    struct json_search search = {.cursor = {.at = text.bytes, .end = text.bytes + text.length},
                                 .key.memory = call->evaluation->evaluator->memory};
    struct weir_error cause;
    if (call_can_skip(call, writer->row))
        return false;
    bool is_valid = search_value(&search, path->steps, path->count) && json_pass_end(&search.cursor);
    call->stopped |= search.key.failed;
    weir_text_free(&search.key);
    *found = search.found;
    if (!is_valid) {
        json_explain(&search.cursor, "the text", &cause);
        call_fail(call, writer->row, "%s", cause.message);
    } else if (search.is_repeated) {
        call_fail(call, writer->row, "a key of the path is there twice");
    } else if (!found->bytes || found->bytes[0] == 'n') {
        call_set_null(call, writer->row);
    } else {
        return true;
    }
    return false;
}

static inline void write_query(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    struct span found;
    if (find_value(writer, vector_span(arguments, row), &found))
        writer_add(writer, found);
}

static inline void write_value(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    struct span found;
    struct weir_error cause;
    if (!find_value(writer, vector_span(arguments, row), &found))
        return;
    if (found.bytes[0] == '{' || found.bytes[0] == '[') {
        call_fail(writer->call, row, "an object or an array is there; JSON_QUERY gives its text");
    } else if (found.bytes[0] != '"') {
        writer_add(writer, found);
    } else if (writer_reserve(writer, found.length)) {
        char *end = json_unescape(writer->at, (struct span){found.bytes + 1, found.length - 2});
        if (end || fail_half_character(&cause))
            writer->at = end;
        else
            call_fail(writer->call, row, "%s", cause.message);
    }
}

static bool prepare_path(struct call *call)
{
    struct span written = call->expr->arguments[1]->constant.span;
    struct json_path *path = weir_alloc(call->evaluation->evaluator->memory, sizeof *path + path_room(written));
    call->scratch = path;
    return path && read_path(written, path + 1, path);
}

bool kernel_json_value(struct call *call)
{
    return prepare_path(call) && write_each_row(call, write_value);
}

bool kernel_json_query(struct call *call)
{
    return prepare_path(call) && write_each_row(call, write_query);
}

bool kernel_is_json(struct call *call)
{
    for (uint32_t row = 0; row < call->rows; row++) {
        struct span text = vector_span(call->arguments, row);
        struct json_cursor cursor = {.at = text.bytes, .end = text.bytes + text.length};
        call->result.integers[row] = json_pass_value(&cursor) && json_pass_end(&cursor);
    }
    return true;
}
