/* The one text editor, for a name, a filter, an expression or a page of code. Long lines wrap. */
#pragma once

#include "terminal/input.h"
#include "terminal/surface.h"
#include "weir/catalog.h"

/* Start one as {.text.memory = account}, and end it with editor_free. */
struct editor {
    struct weir_text text;
    size_t cursor;
    bool multiline;
    bool suggested;                /* the text is only a suggestion: typing replaces it */
    size_t error_start, error_end; /* bytes to show as an error */
    /* Unless this is plain, the text is a page of code: numbered, coloured and indented. */
    enum weir_language language;
    unsigned error_line; /* from 1; or 0 */
    bool is_typing;      /* the cursor came here by typing */
    struct weir_text undone_by;
    struct area area; /* of the text, as last drawn */
    int top;
};

enum editor_command {
    EDITOR_LEFT,
    EDITOR_RIGHT,
    EDITOR_WORD_LEFT,
    EDITOR_WORD_RIGHT,
    EDITOR_LINE_START,
    EDITOR_LINE_END,
    EDITOR_ERASE_BACK,
    EDITOR_ERASE_FORWARD,
    EDITOR_ERASE_WORD,
    EDITOR_ERASE_TO_START,
    EDITOR_ERASE_TO_END,
    EDITOR_NEW_LINE,
    EDITOR_INDENT,
    EDITOR_OUTDENT,
    EDITOR_UNDO
};

void editor_free(struct editor *editor);
const char *editor_text(const struct editor *editor);
void editor_set(struct editor *editor, const char *text);
void editor_replace(struct editor *editor, size_t start, size_t end, const char *text);
/* Inserts what was typed or pasted. On one line, line ends become spaces and the last are dropped. */
void editor_type(struct editor *editor, const char *text);
void editor_apply(struct editor *editor, enum editor_command command);
void editor_move_lines(struct editor *editor, int lines);
/* Moves the cursor to a place on the surface. */
void editor_point(struct editor *editor, int x, int y);
/* Moves it to the start of a line of the text, from 1. */
void editor_go_to_line(struct editor *editor, unsigned line);

int editor_height(const struct editor *editor, int width);
/* Scrolls so that the cursor is in view, and gives its place on the surface. */
struct caret editor_draw(struct editor *editor, struct surface *surface, struct area whole);
