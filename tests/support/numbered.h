/* For flows too large to write out. */
#pragma once

#include "support/testing.h"

/* `item` for each number from 1 to `count`, with that for # and the one before for @, and commas between. The text
 * lives in the fixture's arena. */
static inline const char *numbered(struct fixture *fixture, const char *item, int count)
{
    struct weir_text text = {.memory = fixture->memory};
    for (int number = 1; number <= count; number++) {
        weir_text_add(&text, number > 1 ? "," : "");
        for (const char *at = item; *at; at++) {
            if (*at == '#' || *at == '@')
                weir_text_format(&text, "%d", number - (*at == '@'));
            else
                weir_text_append(&text, at, 1);
        }
    }
    return weir_text_finish(&text, &fixture->arena);
}

#define PROJECT_OF(fixture, components, ...)                                                                           \
    weir_arena_format(&(fixture)->arena, "weir: 1\nflows: {main: {components: {" components "}}}\n", __VA_ARGS__)
