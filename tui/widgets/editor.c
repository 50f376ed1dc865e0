#include "widgets/editor.h"

#include "weir/script.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

enum { INDENT = 2, GUTTER = 7 };

void editor_free(struct editor *editor)
{
    weir_text_free(&editor->text);
    weir_text_free(&editor->undone_by);
}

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

static void splice(struct editor *editor, size_t start, size_t end, const char *text)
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
    editor->suggested = editor->is_typing = false;
}

/* Each change leaves in `undone_by` the text that it removed, a NUL, and one of these. */
struct text_change {
    size_t start, added, removed;
    bool goes_on; /* from the one before, with which it is undone */
};

void editor_replace(struct editor *editor, size_t start, size_t end, const char *text)
{
    struct text_change change = {start, strlen(text), end - start,
                                 editor->is_typing && editor->cursor > 0 && in_word(editor, editor->cursor - 1)};
    editor->undone_by.memory = editor->text.memory;
    weir_text_append(&editor->undone_by, editor_text(editor) + start, change.removed);
    weir_text_append(&editor->undone_by, "", 1);
    weir_text_append(&editor->undone_by, (const char *)&change, sizeof change);
    size_t expected = editor->text.length + change.added - change.removed;
    splice(editor, start, end, text);
    editor->undone_by.failed |= editor->text.length != expected;
}

static void undo_change(struct editor *editor)
{
    struct weir_text *log = &editor->undone_by;
    for (struct text_change change = {.goes_on = true}; change.goes_on && log->length && !log->failed;) {
        memcpy(&change, log->bytes + log->length - sizeof change, sizeof change);
        size_t removed = log->length - sizeof change - 1 - change.removed, length = editor->text.length;
        splice(editor, change.start, change.start + change.added, log->bytes + removed);
        log->failed = editor->text.length != length + change.removed - change.added;
        weir_text_truncate(log, removed);
    }
}

void editor_set(struct editor *editor, const char *text)
{
    splice(editor, 0, editor->text.length, text);
    weir_text_truncate(&editor->undone_by, 0);
}

/* ---- Indentation */

static bool is_among(struct weir_token token, const char *words)
{
    return token.kind >= WEIR_TOKEN_KEYWORD &&
           strstr(words, weir_label_format(" %.*s ", (int)token.length, token.start).text);
}

static size_t indentation(const struct editor *editor, size_t line)
{
    return strspn(editor_text(editor) + line, " \t");
}

/* For the line that follows the text before `end`. */
static int next_indentation(const struct editor *editor, size_t end)
{
    size_t start = line_start(editor, end);
    int open = 0;
    for (size_t at = start; at < end;) {
        struct weir_token token = weir_token_at(editor->language, editor_text(editor) + at);
        open += is_among(token, editor->language == WEIR_LUA_TEXT ? " function then do repeat else { ( " : " ( ");
        open = larger(open - is_among(token, " end until } ) "), 0);
        at += token.length;
    }
    return smaller((int)indentation(editor, start), (int)(end - start)) + (open ? INDENT : 0);
}

static void indent_line(struct editor *editor, int spaces)
{
    size_t start = line_start(editor, editor->cursor), text = start + indentation(editor, start);
    size_t past = editor->cursor > text ? editor->cursor - text : 0;
    editor_replace(editor, start, text, weir_label_format("%*s", larger(spaces, 0), "").text);
    editor->cursor += past;
}

static bool closes_block(const struct editor *editor)
{
    size_t start = line_start(editor, editor->cursor), text = start + indentation(editor, start);
    struct weir_token token = weir_token_at(editor->language, editor_text(editor) + text);
    return editor->language == WEIR_LUA_TEXT && start > 0 && text + token.length == editor->cursor &&
           is_among(token, " end else elseif until } ) ");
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
    bool closed = closes_block(editor);
    editor_replace(editor, editor->suggested ? 0 : editor->cursor,
                   editor->suggested ? editor->text.length : editor->cursor, weir_text_string(&typed));
    editor->is_typing = typed.length && !strchr(weir_text_string(&typed), '\n');
    /* "end" moves its line left, and going on to "ending" moves it back. */
    if (typed.length == 1 && closes_block(editor) != closed && (!closed || in_word(editor, editor->cursor - 1)))
        indent_line(editor, next_indentation(editor, line_start(editor, editor->cursor) - 1) - (closed ? 0 : INDENT));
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
    int spaces = (int)indentation(editor, line_start(editor, from));
    editor->suggested = editor->is_typing = false;
    if (command == EDITOR_NEW_LINE)
        editor_type(editor, weir_label_format("\n%*s", editor->language ? next_indentation(editor, from) : 0, "").text);
    else if (command == EDITOR_INDENT || command == EDITOR_OUTDENT)
        indent_line(editor, spaces + (command == EDITOR_INDENT ? INDENT : -INDENT));
    else if (command == EDITOR_UNDO)
        undo_change(editor);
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

static void move_to(struct editor *editor, int x, int y)
{
    struct text_walk walk = walk_to(editor, editor->area.width, 0);
    editor->cursor = 0;
    editor->suggested = editor->is_typing = false;
    while (walk_on(&walk) && (walk.y < y || (walk.y == y && walk.x <= x)))
        editor->cursor = walk.at;
}

void editor_move_lines(struct editor *editor, int lines)
{
    struct text_walk from = walk_to(editor, editor->area.width, editor->cursor);
    move_to(editor, from.x, from.y + lines);
}

void editor_point(struct editor *editor, int x, int y)
{
    if (area_holds(editor->area, x, y))
        move_to(editor, x - editor->area.x, y - editor->area.y + editor->top);
}

void editor_go_to_line(struct editor *editor, unsigned line)
{
    for (editor->cursor = 0; line-- > 1 && line_end(editor, editor->cursor) < editor->text.length;)
        editor->cursor = line_end(editor, editor->cursor) + 1;
    editor->cursor += indentation(editor, editor->cursor);
}

/* `token` is the last that was looked at. */
static enum style style_at(const struct editor *editor, size_t at, struct weir_token *token)
{
    static const enum style token_styles[WEIR_TOKEN_SIGN + 1] = {[WEIR_TOKEN_COMMENT] = STYLE_DIM,
                                                                 [WEIR_TOKEN_TEXT] = STYLE_SOURCE,
                                                                 [WEIR_TOKEN_NUMBER] = STYLE_DESTINATION,
                                                                 [WEIR_TOKEN_KEYWORD] = STYLE_KEY};
    if (at >= editor->error_start && at < editor->error_end)
        return STYLE_ERROR;
    if (!editor->language)
        return editor->suggested && at < editor->text.length ? STYLE_SELECTED : STYLE_FIELD;
    if (editor_text(editor) + at >= token->start + token->length)
        *token = weir_token_at(editor->language, editor_text(editor) + at);
    return token_styles[token->kind];
}

struct caret editor_draw(struct editor *editor, struct surface *surface, struct area whole)
{
    struct area area = editor->area =
        area_part(whole, (struct area){editor->language ? GUTTER : 0, 0, whole.width, whole.height});
    struct text_walk cursor = walk_to(editor, area.width, editor->cursor), walk = walk_to(editor, area.width, 0);
    int top = editor->top =
        clamped(editor->language ? editor->top : 0, larger(cursor.y - area.height + 1, 0), cursor.y);
    struct weir_token token = {.start = editor_text(editor)};
    unsigned line = 0;
    surface_fill(surface, area, editor->language ? STYLE_PLAIN : STYLE_FIELD);
    do {
        bool starts_line = !walk.at || editor->text.bytes[walk.at - 1] == '\n';
        bool is_wrong = (line += starts_line) == editor->error_line;
        if (editor->language && starts_line)
            surface_format(surface, whole, 0, walk.y - top, is_wrong ? STYLE_ERROR : STYLE_DIM, "%4u %s", line,
                           is_wrong ? "✗" : "│");
        surface_text(surface, area, walk.x, walk.y - top, style_at(editor, walk.at, &token), walk.character);
    } while (walk.y < top + area.height && walk_on(&walk));
    return (struct caret){area.x + cursor.x, area.y + cursor.y - top, area.height > 0};
}
