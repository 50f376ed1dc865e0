#include "terminal/terminal_input.h"

#include <curses.h>
#include <stdlib.h>
#include <utf8proc.h>

enum { CODE_MOUSE = KEY_MAX + 1000, CODE_PASTE_START, CODE_PASTE_END };
enum { SEQUENCE_MILLISECONDS = 500, MAX_PASTE_BYTES = 1 << 20 };

static const struct {
    int code;
    uint32_t key;
} keys[] = {
    {KEY_UP, PRESS_UP},
    {KEY_DOWN, PRESS_DOWN},
    {KEY_LEFT, PRESS_LEFT},
    {KEY_RIGHT, PRESS_RIGHT},
    {KEY_SR, PRESS_SHIFT_UP},
    {KEY_SF, PRESS_SHIFT_DOWN},
    {KEY_SLEFT, PRESS_SHIFT_LEFT},
    {KEY_SRIGHT, PRESS_SHIFT_RIGHT},
    {KEY_BTAB, PRESS_SHIFT_TAB},
    {KEY_PPAGE, PRESS_PAGE_UP},
    {KEY_NPAGE, PRESS_PAGE_DOWN},
    {KEY_HOME, PRESS_HOME},
    {KEY_END, PRESS_END},
    {KEY_DC, PRESS_DELETE},
    {KEY_ENTER, PRESS_ENTER},
    {KEY_BACKSPACE, PRESS_BACKSPACE},
};

void define_input_sequences(void)
{
    static const struct {
        const char *sequence;
        int code;
    } sequences[] = {
        {"\033[<", CODE_MOUSE}, {"\033[200~", CODE_PASTE_START}, {"\033[201~", CODE_PASTE_END}, {"\033[1;2A", KEY_SR},
        {"\033[1;2B", KEY_SF},  {"\033[1;2C", KEY_SRIGHT},       {"\033[1;2D", KEY_SLEFT},      {"\033[H", KEY_HOME},
        {"\033[F", KEY_END},
    };
    for (size_t i = 0; i < WEIR_COUNT(sequences); i++) {
        define_key(sequences[i].sequence, 0);
        define_key(sequences[i].sequence, sequences[i].code);
    }
}

static uint32_t key_for_code(int code)
{
    for (size_t i = 0; i < WEIR_COUNT(keys); i++)
        if (keys[i].code == code)
            return keys[i].key;
    return code >= KEY_F(1) && code <= KEY_F(12) ? PRESS_F1 + (uint32_t)(code - KEY_F(1)) : 0;
}

/* The rest of xterm's "ESC [ < button ; column ; line M", which ends in m for a release. */
static struct event read_mouse(void)
{
    enum { BUTTON_BITS = 3, RIGHT_BUTTON = 2, MOVED = 32, WHEEL = 64 };
    char report[32] = "", *next = report;
    int last = 0;
    for (size_t i = 0; i + 1 < sizeof report && (last = getch()) != ERR && last != 'M' && last != 'm'; i++)
        report[i] = (char)last;
    int numbers[3];
    for (size_t i = 0; i < WEIR_COUNT(numbers); i++)
        numbers[i] = (int)(strtoul(next + (*next == ';'), &next, 10) & INT16_MAX);
    int button = numbers[0] & BUTTON_BITS;
    struct event event = {.kind = EVENT_MOUSE, .x = numbers[1] - 1, .y = numbers[2] - 1};
    if ((numbers[0] & WHEEL) && button <= 1)
        event.mouse = button ? MOUSE_WHEEL_DOWN : MOUSE_WHEEL_UP;
    else if (last == 'm')
        event.mouse = MOUSE_RELEASE;
    else if (button == 0)
        event.mouse = numbers[0] & MOVED ? MOUSE_DRAG : MOUSE_PRESS;
    else if (numbers[0] == RIGHT_BUTTON)
        event.mouse = MOUSE_RIGHT_PRESS;
    else
        event.kind = EVENT_NONE;
    return event;
}

static struct event read_paste(struct weir_text *pasted)
{
    weir_text_free(pasted);
    wint_t character;
    for (int kind; (kind = get_wch(&character)) != ERR && !(kind == KEY_CODE_YES && character == CODE_PASTE_END);) {
        uint8_t bytes[4];
        if (kind == OK && character && pasted->length < MAX_PASTE_BYTES)
            weir_text_append(pasted, (const char *)bytes, (size_t)utf8proc_encode_char((int32_t)character, bytes));
    }
    return (struct event){.kind = EVENT_PASTE, .pasted = weir_text_string(pasted)};
}

/* What is left of a sequence that ncurses does not know would otherwise be taken for keys. */
static bool skip_unknown_sequence(void)
{
    int next = getch();
    if (next != '[') {
        if (next != ERR)
            ungetch(next);
        return false;
    }
    while ((next = getch()) != ERR && next < '@')
        continue;
    return true;
}

bool read_input(struct event *event, struct weir_text *pasted)
{
    wint_t character;
    timeout(0);
    int kind = get_wch(&character);
    if (kind == ERR)
        return false;
    if (kind == KEY_CODE_YES && (character == CODE_MOUSE || character == CODE_PASTE_START)) {
        timeout(SEQUENCE_MILLISECONDS);
        *event = character == CODE_MOUSE ? read_mouse() : read_paste(pasted);
        return true;
    }
    uint32_t key = kind == KEY_CODE_YES ? key_for_code((int)character) : character;
    if (key == PRESS_ESCAPE && skip_unknown_sequence())
        key = 0;
    *event = (struct event){.kind = key ? EVENT_KEY : EVENT_NONE, .key = key == '\b' ? PRESS_BACKSPACE : key};
    return true;
}
