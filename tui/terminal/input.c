#include "terminal/input.h"

#include <string.h>
#include <strings.h>
#include <utf8proc.h>

static const struct {
    const char *name;
    uint32_t key;
} named_keys[] = {
    {"space", ' '},
    {"tab", PRESS_TAB},
    {"enter", PRESS_ENTER},
    {"esc", PRESS_ESCAPE},
    {"backspace", PRESS_BACKSPACE},
    {"up", PRESS_UP},
    {"down", PRESS_DOWN},
    {"left", PRESS_LEFT},
    {"right", PRESS_RIGHT},
    {"shift-up", PRESS_SHIFT_UP},
    {"shift-down", PRESS_SHIFT_DOWN},
    {"shift-left", PRESS_SHIFT_LEFT},
    {"shift-right", PRESS_SHIFT_RIGHT},
    {"shift-tab", PRESS_SHIFT_TAB},
    {"pgup", PRESS_PAGE_UP},
    {"pgdn", PRESS_PAGE_DOWN},
    {"home", PRESS_HOME},
    {"end", PRESS_END},
    {"del", PRESS_DELETE},
};

#define CONTROL_MASK 0x1fU

bool key_types_text(uint32_t key)
{
    return key >= ' ' && key != PRESS_BACKSPACE && key < PRESS_UP && utf8proc_codepoint_valid((int32_t)key);
}

struct weir_label key_label(uint32_t key)
{
    for (size_t i = 0; i < WEIR_COUNT(named_keys); i++)
        if (named_keys[i].key == key)
            return weir_label_format("%s", named_keys[i].name);
    if (key >= PRESS_F1)
        return weir_label_format("f%u", key - PRESS_F1 + 1);
    if (key < ' ')
        return weir_label_format("ctrl-%c", (char)(key | 0x60));
    struct weir_label name = {{0}};
    utf8proc_encode_char((int32_t)key, (uint8_t *)name.text);
    return name;
}

uint32_t key_parse(const char *name)
{
    int32_t character = 0;
    size_t length = strlen(name);
    if (length && utf8proc_iterate((const uint8_t *)name, (ssize_t)length, &character) == (ssize_t)length)
        return (uint32_t)character;
    for (size_t i = 0; i < WEIR_COUNT(named_keys); i++)
        if (strcasecmp(named_keys[i].name, name) == 0)
            return named_keys[i].key;
    for (uint32_t key = 'a' & CONTROL_MASK; key <= ('z' & CONTROL_MASK); key++)
        if (strcasecmp(key_label(key).text, name) == 0)
            return key;
    for (uint32_t key = PRESS_F1; key <= PRESS_F12; key++)
        if (strcasecmp(key_label(key).text, name) == 0)
            return key;
    return 0;
}
