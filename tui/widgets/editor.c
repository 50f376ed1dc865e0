#include "widgets/editor.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

const char *editor_text(const struct editor *editor)
{
    return weir_text_string(&editor->text);
}

/* The cursor moves by whole characters, with their combining marks. */
static size_t next_character(const struct editor *editor, size_t at)
{
    const uint8_t *bytes = (const uint8_t *)editor_text(editor);
    size_t start = at;
    while (at < editor->text.length) {
        int32_t character = 0;
        ssize_t size = utf8proc_iterate(bytes + at, (ssize_t)(editor->text.length - at), &character);
        bool combines = size > 0 && character >= 0x300 && utf8proc_charwidth(character) == 0;
        if (at > start && (!combines || bytes[start] == '\n'))
            break;
        at += size > 0 ? (size_t)size : 1;
    }
    return at;
}

static size_t line_start(const struct editor *editor, size_t at)
{
    while (at > 0 && editor->text.bytes[at - 1] != '\n')
        at--;
    return at;
}

static size_t line_end(const struct editor *editor, size_t at)
{
    return at + strcspn(editor_text(editor) + at, "\n");
}

static size_t previous_character(const struct editor *editor, size_t at)
{
    if (at == 0)
        return 0;
    size_t previous = line_start(editor, at - 1);
    while (next_character(editor, previous) < at)
        previous = next_character(editor, previous);
    return previous;
}

static bool in_word(const struct editor *editor, size_t at)
{
    unsigned char byte = (unsigned char)editor->text.bytes[at];
    return byte >= 0x80 || byte == '_' || isalnum(byte);
}

static size_t previous_word(const struct editor *editor, size_t at)
{
    while (at > 0 && !in_word(editor, at - 1))
        at--;
    while (at > 0 && in_word(editor, at - 1))
        at--;
    return at;
}

static size_t next_word(const struct editor *editor, size_t at)
{
    while (at < editor->text.length && !in_word(editor, at))
        at++;
    while (at < editor->text.length && in_word(editor, at))
        at++;
    return at;
}

void editor_replace(struct editor *editor, size_t start, size_t end, const char *text)
{
    struct weir_text changed = {.memory = editor->text.memory};
    weir_text_append(&changed, editor_text(editor), start);
    weir_text_add(&changed, text);
    size_t cursor = changed.length;
    weir_text_add(&changed, editor_text(editor) + end);
    if (changed.failed) {
        weir_text_free(&changed);
        return;
    }
    weir_text_free(&editor->text);
    editor->text = changed;
    editor->cursor = cursor;
    editor->suggested = false;
}

void editor_set(struct editor *editor, const char *text)
{
    editor_replace(editor, 0, editor->text.length, text);
}

void editor_type(struct editor *editor, const char *text)
{
    struct weir_text typed = {.memory = editor->text.memory};
    for (const char *next = text; *next; next++) {
        if (*next != '\r' && *next != '\n')
            weir_text_append(&typed, next, 1);
        else if (*next == '\r' && next[1] == '\n')
            continue;
        else if (editor->multiline)
            weir_text_add(&typed, "\n");
        else if (next[strspn(next, "\r\n")])
            weir_text_add(&typed, " ");
    }
    if (editor->suggested)
        editor_set(editor, weir_text_string(&typed));
    else
        editor_replace(editor, editor->cursor, editor->cursor, weir_text_string(&typed));
    weir_text_free(&typed);
}

/* Where the command moves the cursor, or up to where it erases. */
static size_t target_of(const struct editor *editor, enum editor_command command)
{
    switch (command) {
    case EDITOR_LEFT:
    case EDITOR_ERASE_BACK:
        return previous_character(editor, editor->cursor);
    case EDITOR_RIGHT:
    case EDITOR_ERASE_FORWARD:
        return next_character(editor, editor->cursor);
    case EDITOR_WORD_LEFT:
    case EDITOR_ERASE_WORD:
        return previous_word(editor, editor->cursor);
    case EDITOR_WORD_RIGHT:
        return next_word(editor, editor->cursor);
    case EDITOR_LINE_START:
    case EDITOR_ERASE_TO_START:
        return line_start(editor, editor->cursor);
    default:
        return line_end(editor, editor->cursor);
    }
}

void editor_apply(struct editor *editor, enum editor_command command)
{
    size_t from = editor->cursor, to = target_of(editor, command);
    editor->suggested = false;
    if (command == EDITOR_NEW_LINE)
        editor_type(editor, "\n");
    else if (command < EDITOR_ERASE_BACK)
        editor->cursor = to;
    else
        editor_replace(editor, from < to ? from : to, from < to ? to : from, "");
}

/* A walk over the characters as they are laid out. It also visits the place after the last one. */
struct text_walk {
    const struct editor *editor;
    int width, x, y;
    size_t at, end;
    char character[32];
    int cells;
};

static void walk_measure(struct text_walk *walk)
{
    const char *text = editor_text(walk->editor) + walk->at;
    walk->end = next_character(walk->editor, walk->at);
    bool blank = *text == '\n' || *text == '\t' || !*text;
    snprintf(walk->character, sizeof walk->character, "%.*s", blank ? 1 : (int)(walk->end - walk->at),
             blank ? " " : text);
    walk->cells = text_width(walk->character);
    if (walk->x > 0 && walk->x + walk->cells > walk->width) {
        walk->x = 0;
        walk->y++;
    }
}

static bool walk_on(struct text_walk *walk)
{
    if (walk->at == walk->editor->text.length)
        return false;
    bool ends_line = walk->editor->text.bytes[walk->at] == '\n';
    walk->x = ends_line ? 0 : walk->x + walk->cells;
    walk->y += ends_line;
    walk->at = walk->end;
    walk_measure(walk);
    return true;
}

static struct text_walk walk_to(const struct editor *editor, int width, size_t at)
{
    struct text_walk walk = {.editor = editor, .width = width};
    walk_measure(&walk);
    while (walk.at < at && walk_on(&walk))
        continue;
    return walk;
}

int editor_height(const struct editor *editor, int width)
{
    return walk_to(editor, width, editor->text.length).y + 1;
}

void editor_move_lines(struct editor *editor, int lines)
{
    struct text_walk from = walk_to(editor, editor->width, editor->cursor), walk = walk_to(editor, editor->width, 0);
    int line = from.y + lines;
    editor->cursor = 0;
    editor->suggested = false;
    while (walk_on(&walk) && (walk.y < line || (walk.y == line && walk.x <= from.x)))
        editor->cursor = walk.at;
}

struct caret editor_draw(struct editor *editor, struct surface *surface, struct area area)
{
    editor->width = area.width;
    struct text_walk cursor = walk_to(editor, area.width, editor->cursor), walk = walk_to(editor, area.width, 0);
    int top = cursor.y < area.height ? 0 : cursor.y - area.height + 1;
    surface_fill(surface, area, STYLE_FIELD);
    do {
        enum style style = editor->suggested && walk.at < editor->text.length ? STYLE_SELECTED : STYLE_FIELD;
        if (walk.at >= editor->error_start && walk.at < editor->error_end)
            style = STYLE_ERROR;
        if (walk.y >= top)
            surface_text(surface, area, walk.x, walk.y - top, style, walk.character);
    } while (walk.y < top + area.height && walk_on(&walk));
    return (struct caret){area.x + cursor.x, area.y + cursor.y - top, area.height > 0};
}
