#include "designer/model/pairing.h"
#include "views/nullable_text.h"

#include <ctype.h>
#include <string.h>

const char *bare_name(struct weir_arena *arena, const char *name)
{
    char *bare = weir_arena_text(arena, name);
    size_t length = 0;
    for (const unsigned char *next = (const unsigned char *)name; bare && *next; next++)
        if (*next >= 0x80 || isalnum(*next))
            bare[length++] = (char)tolower(*next);
    if (bare)
        bare[length] = '\0';
    return text_or(bare, "");
}

static struct weir_schema bare_schema(const struct weir_schema *schema, struct weir_arena *arena)
{
    struct weir_schema bare = {.fields = WEIR_ARENA_NEW(arena, struct weir_field, schema->count)};
    for (; bare.fields && bare.count < schema->count; bare.count++)
        bare.fields[bare.count].name = bare_name(arena, schema->fields[bare.count].name);
    weir_schema_index(arena, &bare);
    return bare;
}

/* The input's `name` for customer_name of dim_customer. A key is left alone: customer_id is seldom the input's id. */
static int find_without_prefix(const struct weir_schema *input, const char *name, const char *table)
{
    enum { SHORTEST = 3 };
    for (size_t length = SHORTEST; length + SHORTEST < strlen(name); length++) {
        int found = weir_schema_find(input, name + length);
        if (found >= 0 && strstr(table, weir_label_format("%.*s", (int)length, name).text))
            return found;
    }
    return -1;
}

int *propose_pairs(const struct weir_schema *input, const struct weir_schema *table, const char *table_name,
                   struct weir_arena *arena)
{
    enum { SAME_NAME, OTHER_STYLE, WITH_PREFIX, ROUNDS };
    int *pairs = WEIR_ARENA_NEW(arena, int, table->count);
    bool *is_taken = WEIR_ARENA_NEW(arena, bool, input->count);
    struct weir_schema bare_input = bare_schema(input, arena), bare_table = bare_schema(table, arena);
    const char *prefixes = bare_name(arena, table_name);
    for (int round = SAME_NAME; !arena->exhausted && round < ROUNDS; round++) {
        for (size_t i = 0; i < table->count; i++) {
            if (round != SAME_NAME && pairs[i] >= 0)
                continue;
            const char *bare = bare_table.fields[i].name;
            int found = round == SAME_NAME     ? weir_schema_find(input, table->fields[i].name)
                        : round == OTHER_STYLE ? weir_schema_find(&bare_input, bare)
                                               : find_without_prefix(&bare_input, bare, prefixes);
            pairs[i] = found >= 0 && !is_taken[found] ? found : -1;
            if (found >= 0)
                is_taken[found] = true;
        }
    }
    return arena->exhausted ? NULL : pairs;
}

/* How many columns stand between it and the last one before it that both have, and which that is. */
static const char *place_of(const struct weir_schema *schema, size_t column, const struct weir_schema *other,
                            size_t *gap)
{
    for (*gap = 0; *gap < column; ++*gap)
        if (weir_schema_find(other, schema->fields[column - *gap - 1].name) >= 0)
            return schema->fields[column - *gap - 1].name;
    return "";
}

int propose_successor(const struct weir_schema *before, size_t gone, const struct weir_schema *found,
                      struct weir_arena *arena)
{
    const char *old = bare_name(arena, before->fields[gone].name);
    size_t old_gap, gap, candidates = 0;
    const char *old_place = place_of(before, gone, found, &old_gap);
    size_t of_its_kind = 0;
    WEIR_EACH (field, found->fields, found->count) {
        bool is_new = weir_schema_find(before, field->name) < 0;
        candidates += is_new;
        of_its_kind += is_new && field->type.kind == before->fields[gone].type.kind;
    }
    /* Places mean nothing where only some columns were declared. */
    bool has_places = 2 * candidates <= found->count || before->count == found->count;
    int best = -1, best_score = 0;
    for (size_t i = 0; i < found->count; i++) {
        if (weir_schema_find(before, found->fields[i].name) >= 0)
            continue;
        const char *name = bare_name(arena, found->fields[i].name);
        struct weir_spelling spelling = {.wanted = old};
        weir_spelling_offer(&spelling, name);
        bool is_in_place =
            has_places && weir_names_match(place_of(found, i, before, &gap), old_place) && gap == old_gap;
        bool is_alike = spelling.best || (*old && *name && (strstr(name, old) || strstr(old, name)));
        int score = 8 * same_text(name, old) + 4 * is_in_place + 2 * is_alike +
                    (of_its_kind == 1 && found->fields[i].type.kind == before->fields[gone].type.kind);
        if (score > best_score) {
            best = (int)i;
            best_score = score;
        }
    }
    return best;
}
