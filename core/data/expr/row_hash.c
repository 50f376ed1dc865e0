/* ROWHASH. Users store its results, so it must never change. Starting from 0, each value's written form is hashed with
 * XXH3 (64 bits), seeded with the hash so far. A NULL is no bytes, with the seed's bits inverted. A decimal loses its
 * trailing zeros, so that widening a column keeps its hashes. Likewise a timestamptz counts as a timestamp in UTC. */
#include "data/expr/kernels.h"

#include "data/values/format_written.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* With no arguments, it takes every column. */
struct expr *bind_row_hash(struct compiler *compiler, struct expr *model)
{
    const struct weir_schema *schema = compiler->scope->names.schema;
    if (model->count)
        return expr_finish(compiler, model);
    if (!schema || !schema->count)
        return compiler_fail(compiler, model->source, "there are no columns here; name the values to hash");
    model->arguments = WEIR_ARENA_NEW(compiler->arena, struct expr *, schema->count);
    if (!model->arguments)
        return NULL;
    for (; model->count < schema->count; model->count++)
        model->arguments[model->count] = expr_column(compiler, model->source, model->count);
    return expr_finish(compiler, model);
}

static struct span written_form(char *room, struct weir_type type, const struct value *value)
{
    char *end = type.kind == WEIR_TIMESTAMPTZ ? format_timestamp(room, timestamptz_instant(value->integer))
                                              : value_format(room, type, value);
    if (type.scale) {
        while (end[-1] == '0')
            end--;
        end -= end[-1] == '.';
    }
    return (struct span){room, (size_t)(end - room)};
}

bool kernel_row_hash(struct call *call)
{
    uint64_t *hashes = memset(call->result.integers, 0, call->rows * sizeof *hashes);
    for (size_t index = 0; index < call->expr->count; index++) {
        const struct vector argument = call->arguments[index];
        struct weir_type type = call->expr->arguments[index]->type;
        for (uint32_t row = 0; row < call->rows; row++) {
            char room[FORMAT_ROOM];
            struct span bytes = {room, 0};
            if (vector_is_null(&argument, row)) {
                hashes[row] = ~hashes[row];
            } else if (argument.column.storage == STORE_BYTES) {
                bytes = vector_span(&argument, row);
            } else {
                struct value value = vector_value(&argument, row);
                bytes = written_form(room, type, &value);
            }
            hashes[row] = XXH3_64bits_withSeed(bytes.bytes, bytes.length, hashes[row]);
        }
    }
    return true;
}
