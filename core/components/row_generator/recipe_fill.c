#include "components/row_generator/recipe.h"

#include "data/values/random.h"

#include <string.h>

#define WORD(text)                                                                                                     \
    {                                                                                                                  \
        text " ", sizeof(text)                                                                                         \
    }

static const struct word {
    char letters[LONGEST_WORD + 1];
    uint8_t length;
} vocabulary[] = {WORD("alder"), WORD("bank"),   WORD("barge"),  WORD("bend"),    WORD("bridge"), WORD("brook"),
                  WORD("canal"), WORD("dam"),    WORD("delta"),  WORD("eddy"),    WORD("eel"),    WORD("ferry"),
                  WORD("flood"), WORD("ford"),   WORD("gate"),   WORD("gravel"),  WORD("heron"),  WORD("island"),
                  WORD("lock"),  WORD("marsh"),  WORD("meadow"), WORD("mill"),    WORD("otter"),  WORD("pool"),
                  WORD("reed"),  WORD("ripple"), WORD("salmon"), WORD("shallow"), WORD("sluice"), WORD("spring"),
                  WORD("trout"), WORD("willow")};

/* Which of the recipe's choices each row takes. */
static void choose(const struct recipe *recipe, uint64_t skipped, uint32_t rows, uint64_t *chosen)
{
    uint64_t seed = recipe->seed, choices = recipe->choices;
    if (recipe->kind == RECIPE_CYCLE) {
        uint64_t next = skipped % choices;
        for (uint32_t row = 0; row < rows; row++) {
            chosen[row] = next;
            next = next + 1 == choices ? 0 : next + 1;
        }
    } else if (recipe->kind == RECIPE_SKEWED) {
        /* The eighth power of a fraction: half of the rows fall on the first 0.4% of the range. */
        for (uint32_t row = 0; row < rows; row++) {
            uint64_t fraction = random_at(seed, skipped + row);
            for (int squarings = 0; squarings < 3; squarings++)
                fraction = random_scaled(fraction, fraction);
            chosen[row] = random_scaled(fraction, choices);
        }
    } else {
        for (uint32_t row = 0; row < rows; row++)
            chosen[row] = random_scaled(random_at(seed, skipped + row), choices);
    }
}

static uint64_t first_odd_row(const struct recipe *recipe, uint64_t skipped)
{
    return recipe->odd_every ? recipe->odd_every - 1 - skipped % recipe->odd_every : UINT64_MAX;
}

static void fill_numbers(const struct recipe *recipe, struct column *column, uint64_t skipped)
{
    uint64_t *values = column->values;
    uint64_t min = (uint64_t)recipe->min, unit = recipe->type.kind == WEIR_TIMESTAMP ? TICKS_PER_SECOND : 1;
    uint32_t rows = column->rows;
    choose(recipe, skipped, rows, values);
    for (uint32_t row = 0; row < rows; row++)
        values[row] = min + values[row] * unit;
    for (uint64_t row = first_odd_row(recipe, skipped); row < rows; row += recipe->odd_every) {
        column->integers[row] = recipe->odd.is_null ? 0 : (int64_t)recipe->odd.integer;
        if (recipe->odd.is_null)
            column_nulls(column)[row] = CELL_NULL;
    }
}

static char *write_words(char *out, uint64_t seed, uint64_t count)
{
    for (uint64_t index = 0; index < count; index++) {
        const struct word *word = &vocabulary[random_scaled(random_at(seed, index), WEIR_COUNT(vocabulary))];
        memcpy(out, word->letters, LONGEST_WORD);
        out += word->length;
    }
    return out - (count > 0);
}

static bool fill_texts(const struct recipe *recipe, struct column *column, struct weir_memory *memory, uint64_t skipped)
{
    uint64_t *chosen = weir_alloc(memory, column->rows * sizeof *chosen);
    if (!chosen)
        return false;
    choose(recipe, skipped, column->rows, chosen);
    uint64_t odd_row = first_odd_row(recipe, skipped);
    char *out = column->bytes;
    for (uint32_t row = 0; row < column->rows; row++) {
        if (row == odd_row) {
            odd_row += recipe->odd_every;
            if (recipe->odd.is_null)
                column_nulls(column)[row] = CELL_NULL;
            else
                out = mempcpy(out, recipe->odd.span.bytes, recipe->odd.span.length);
        } else if (recipe->kind == RECIPE_WORDS) {
            out = write_words(out, random_at(recipe->seed, skipped + row), (uint64_t)recipe->min + chosen[row]);
        } else {
            out = mempcpy(out, recipe->texts[chosen[row]].bytes, recipe->texts[chosen[row]].length);
        }
        column->offsets[row + 1] = (uint32_t)(out - column->bytes);
    }
    weir_free(chosen);
    return true;
}

bool recipe_fill(const struct recipe *recipe, struct column *column, struct weir_memory *memory, uint64_t skipped,
                 uint32_t rows)
{
    if (!column_create(column, memory, storage_of(recipe->type), rows, rows * recipe->longest))
        return false;
    if (column->storage == STORE_BYTES)
        return fill_texts(recipe, column, memory, skipped);
    fill_numbers(recipe, column, skipped);
    return true;
}
