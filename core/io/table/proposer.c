#include "io/table/proposer.h"

static const char **copy_texts(struct weir_arena *arena, const char *const *texts, size_t count)
{
    const char **copies = texts ? WEIR_ARENA_NEW(arena, const char *, count) : NULL;
    for (size_t index = 0; copies && index < count; index++)
        copies[index] = texts[index] ? weir_arena_text(arena, texts[index]) : NULL;
    return copies;
}

static bool add_setting(struct proposer *proposer, struct weir_proposed_setting setting, const char *const *values,
                        const char *const *examples)
{
    struct weir_proposal *proposal = proposer->proposal;
    if (!setting.names && weir_node_get(proposer->given.node, setting.key))
        return false;
    while (values[setting.count])
        setting.count++;
    setting.reason = weir_arena_text(&proposal->arena, setting.reason);
    setting.names = copy_texts(&proposal->arena, setting.names, setting.count);
    setting.values = copy_texts(&proposal->arena, values, setting.count);
    setting.examples = copy_texts(&proposal->arena, examples, setting.count);
    if (WEIR_ARENA_EXTEND(&proposal->arena, proposal->settings, proposal->setting_count))
        proposal->settings[proposal->setting_count++] = setting;
    return true;
}

void propose_setting(struct proposer *proposer, const char *key, const char *value, const char *reason)
{
    add_setting(proposer, (struct weir_proposed_setting){key, .reason = reason}, (const char *[]){value, NULL}, NULL);
}

void propose_list(struct proposer *proposer, const char *key, const char *const *items, const char *reason)
{
    add_setting(proposer, (struct weir_proposed_setting){key, .is_list = true, .reason = reason}, items, NULL);
}

void propose_map(struct proposer *proposer, const char *key, const char *const *names, const char *const *values,
                 const char *reason)
{
    add_setting(proposer, (struct weir_proposed_setting){key, .names = (const char **)names, .reason = reason}, values,
                NULL);
}

bool propose_question(struct proposer *proposer, const char *key, const char *const *choices,
                      const char *const *examples, const char *reason)
{
    return add_setting(proposer, (struct weir_proposed_setting){key, .is_open = true, .reason = reason}, choices,
                       examples);
}

const char *row_example(struct proposer *proposer, const struct table_row *row)
{
    enum { MAX_FIELDS = 6, MAX_FIELD_BYTES = 40 };
    struct weir_text shown = {.memory = proposer->scratch->memory};
    for (size_t index = 0; index < MIN(row->count, MAX_FIELDS); index++) {
        struct span text = row->fields[index].text;
        size_t length = MIN(text.length, MAX_FIELD_BYTES);
        while (length > 0 && length < text.length && is_continuation(text.bytes[length]))
            length--;
        weir_text_add(&shown, index ? "│" : "");
        weir_text_add_printable(&shown, text.bytes, length);
    }
    const char *example = weir_text_finish(&shown, proposer->scratch);
    return example ? example : "";
}

struct span sample_value(const struct table_sample *sample, size_t row, size_t column)
{
    const struct table_row *fields = &sample->rows[row];
    return fields->is_malformed || column >= fields->count ? (struct span){0} : span_trim(fields->fields[column].text);
}
