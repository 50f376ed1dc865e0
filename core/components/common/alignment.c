#include "components/common/alignment.h"

#include <string.h>

const struct weir_property inputs_property = {
    .key = "inputs",
    .kind = WEIR_PROPERTY_INPUTS,
    .required = true,
    .help = "Two or more inputs; their columns are paired by name",
};

const struct weir_property fill_missing_property = {
    .key = "fill_missing",
    .kind = WEIR_PROPERTY_BOOL,
    .default_value = "false",
    .help = "Gives NULL for a column that an input lacks, which is otherwise an error",
};

/* The name of the first input that has the column. */
static const char *input_with(const struct check *check, const char *column)
{
    size_t input = 0;
    while (weir_schema_find(&check_input(check, input)->schema, column) < 0)
        input++;
    return check->component->inputs[input].written;
}

/* Inputs mostly have their columns in the same places. */
static int find_column(const struct weir_schema *schema, const char *name, size_t likely)
{
    bool is_there = likely < schema->count && strcmp(schema->fields[likely].name, name) == 0;
    return is_there ? (int)likely : weir_schema_find(schema, name);
}

static bool add_columns(struct check *check, struct weir_schema *output, size_t input)
{
    const struct weir_schema *schema = &check_input(check, input)->schema;
    WEIR_EACH (field, schema->fields, schema->count) {
        int known = find_column(output, field->name, (size_t)(field - schema->fields));
        if (known < 0) {
            if (!schema_add(check->arena, output, field->name, field->type))
                return false;
            continue;
        }
        struct weir_type so_far = output->fields[known].type;
        if (!type_common(so_far, field->type, &output->fields[known].type))
            return check_problem(check, check->component->inputs[input].property,
                                 "%s is %s in %s but %s in %s, and no type holds both exactly; "
                                 "convert one with a data_conversion",
                                 field->name, weir_type_label(so_far).text, input_with(check, field->name),
                                 weir_type_label(field->type).text, check->component->inputs[input].written);
    }
    return true;
}

static bool find_sources(struct check *check, struct alignment *alignment, size_t input)
{
    alignment->sources = WEIR_ARENA_NEW(check->arena, int, alignment->to->count);
    if (!alignment->sources)
        return false;
    for (size_t column = 0; column < alignment->to->count; column++) {
        const char *name = alignment->to->fields[column].name;
        alignment->sources[column] = find_column(alignment->from, name, column);
        if (alignment->sources[column] < 0 && !setting_bool(&check->settings, "fill_missing")) {
            check_problem(check, check->component->inputs[input].property,
                          "%s has no column %s, which %s has; add or rename it, "
                          "or set fill_missing: true to fill it with NULL",
                          check->component->inputs[input].written, name, input_with(check, name));
            return check_problem_was(check, WEIR_ERROR_UNKNOWN_COLUMN);
        }
    }
    return true;
}

const struct alignment *check_alignments(struct check *check)
{
    size_t count = check->component->input_count;
    if (count < 2) {
        check_problem(check, "inputs", "needs two or more inputs; add another to inputs");
        return NULL;
    }
    check->facts->aligns_inputs = true;
    struct weir_schema *output = WEIR_ARENA_NEW(check->arena, struct weir_schema, 1);
    struct alignment *alignments = WEIR_ARENA_NEW(check->arena, struct alignment, count);
    if (!output || !alignments || !schema_copy(check->arena, output, &check_input(check, 0)->schema))
        return NULL;
    for (size_t input = 1; input < count; input++)
        if (!add_columns(check, output, input))
            return NULL;
    for (size_t input = 0; input < count; input++) {
        alignments[input] = (struct alignment){.from = &check_input(check, input)->schema, .to = output};
        if (!find_sources(check, &alignments[input], input))
            return NULL;
    }
    return alignments;
}

static bool widen_to(struct column *out, struct weir_memory *memory, const struct alignment *alignment, size_t column,
                     const struct column *values)
{
    return column_widen(out, memory, values, alignment->from->fields[alignment->sources[column]].type,
                        alignment->to->fields[column].type);
}

static struct batch *align_rows(struct weir_memory *memory, const struct alignment *alignment,
                                const struct batch *batch)
{
    struct batch *aligned = batch_create(memory, alignment->to->count, batch->rows);
    for (size_t column = 0; aligned && batch->rows && column < aligned->column_count; column++) {
        struct column *out = &aligned->columns[column];
        int source = alignment->sources[column];
        if (source < 0 ? !column_create_null(out, memory, storage_of(alignment->to->fields[column].type), batch->rows)
                       : !widen_to(out, memory, alignment, column, &batch->columns[source]))
            return batch_abandon(aligned);
    }
    return aligned;
}

static struct batch *align_watermark(struct weir_memory *memory, const struct alignment *alignment,
                                     const struct weir_order *order, const struct batch *watermark)
{
    struct batch *aligned = batch_create(memory, order->count, 1);
    for (size_t key = 0; aligned && key < order->count; key++)
        if (!widen_to(&aligned->columns[key], memory, alignment, order->keys[key].column, &watermark->columns[key]))
            return batch_abandon(aligned);
    return aligned;
}

struct batch *align_batch(struct weir_memory *memory, const struct alignment *alignment, const struct weir_order *order,
                          struct batch *batch)
{
    struct batch *aligned = align_rows(memory, alignment, batch);
    if (aligned && batch->watermark) {
        aligned->watermark = align_watermark(memory, alignment, order, batch->watermark);
        if (!aligned->watermark)
            aligned = batch_abandon(aligned);
    }
    batch_free(batch);
    return aligned;
}
