/* What the user did, free of any terminal: the designer is driven by these alone. */
#pragma once

#include "weir/text.h"

/* A key is the character that it types, a control character, or one of these. */
enum {
    PRESS_TAB = '\t',
    PRESS_ENTER = '\r',
    PRESS_ESCAPE = 0x1b,
    PRESS_BACKSPACE = 0x7f,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_SHIFT_UP,
    PRESS_SHIFT_DOWN,
    PRESS_SHIFT_LEFT,
    PRESS_SHIFT_RIGHT,
    PRESS_SHIFT_TAB,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_DELETE,
    PRESS_F1,
    PRESS_F12 = PRESS_F1 + 11
};

enum event_kind {
    EVENT_NONE, /* the wait timed out */
    EVENT_KEY,
    EVENT_PASTE,
    EVENT_MOUSE,
    EVENT_RESIZE,
    EVENT_WATCHED, /* the caller's own descriptor can be read */
    EVENT_HANG_UP  /* the terminal is gone, or a signal asks the program to end */
};

enum mouse_action { MOUSE_PRESS, MOUSE_RIGHT_PRESS, MOUSE_DRAG, MOUSE_RELEASE, MOUSE_WHEEL_UP, MOUSE_WHEEL_DOWN };

struct event {
    enum event_kind kind;
    uint32_t key;
    const char *pasted; /* valid until the next event */
    enum mouse_action mouse;
    int x, y;
};

/* Where typing goes, on the surface. */
struct caret {
    int x, y;
    bool shown;
};

/* Reads "a", "enter", "ctrl-r" or "f5". Gives 0 for a name that is no key. */
uint32_t key_parse(const char *name);
struct weir_label key_label(uint32_t key);
bool key_types_text(uint32_t key);
