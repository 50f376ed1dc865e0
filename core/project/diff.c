/* A unified diff by Myers' greedy algorithm. Round d finds, for each diagonal k = x - y, how far into the old text d
 * insertions and deletions can reach. The rounds are kept, and walked backwards to flag the lines that changed. */
#include "weir/edit.h"

#include <string.h>

#define CONTEXT_LINES 3
/* Memory grows with its square. Texts that differ by more are shown as one replacement. */
#define MAX_CHANGES 1000

struct line {
    const char *text;
    size_t length;
    bool changed;
};

struct diff_text {
    struct line *lines;
    long count;
};

static bool split_lines(struct weir_arena *arena, const char *text, struct diff_text *side)
{
    while (*text) {
        size_t length = strcspn(text, "\n");
        length += text[length] == '\n';
        if (!WEIR_ARENA_EXTEND(arena, side->lines, (size_t)side->count))
            return false;
        side->lines[side->count++] = (struct line){text, length, false};
        text += length;
    }
    return true;
}

static bool same_line(const struct diff_text *old, long x, const struct diff_text *new, long y)
{
    return x < old->count && y < new->count &&
           old->lines[x].length ==
               new->lines[y].length &&memcmp(old->lines[x].text, new->lines[y].text, old->lines[x].length) == 0;
}

/* `reach` is the round before, indexed by diagonal. */
static bool comes_by_insertion(const long *reach, long d, long k)
{
    return k == -d || (k != d && reach[k - 1] < reach[k + 1]);
}

static void trace_back(long *const *rounds, long d, struct diff_text *old, struct diff_text *new)
{
    for (long k = old->count - new->count; d > 0; d--) {
        const long *reach = rounds[d - 1];
        bool inserted = comes_by_insertion(reach, d, k);
        k += inserted ? 1 : -1;
        if (inserted)
            new->lines[reach[k] - k].changed = true;
        else
            old->lines[reach[k]].changed = true;
    }
}

static bool flag_changes(struct weir_arena *arena, struct diff_text *old, struct diff_text *new)
{
    long **rounds = WEIR_ARENA_NEW(arena, long *, MAX_CHANGES);
    for (long d = 0; rounds && d < MAX_CHANGES; d++) {
        long *reach = WEIR_ARENA_NEW(arena, long, (size_t)(2 * d + 1));
        if (!reach)
            return false;
        rounds[d] = reach += d;
        for (long k = -d; k <= d; k += 2) {
            long x = 0;
            if (d > 0)
                x = comes_by_insertion(rounds[d - 1], d, k) ? rounds[d - 1][k + 1] : rounds[d - 1][k - 1] + 1;
            while (same_line(old, x, new, x - k))
                x++;
            reach[k] = x;
            if (x == old->count && x - k == new->count) {
                trace_back(rounds, d, old, new);
                return true;
            }
        }
    }
    for (long x = 0; x < old->count; x++)
        old->lines[x].changed = true;
    for (long y = 0; y < new->count; y++)
        new->lines[y].changed = true;
    return rounds != NULL;
}

static bool is_changed(const struct diff_text *side, long index)
{
    return index < side->count && side->lines[index].changed;
}

static void add_line(struct weir_text *diff, const char *sign, const struct line *line)
{
    weir_text_add(diff, sign);
    weir_text_append(diff, line->text, line->length);
    if (line->text[line->length - 1] != '\n')
        weir_text_add(diff, "\n\\ No newline at end of file\n");
}

struct diff_position {
    long x, y;
};

/* From a changed line, the end of its hunk with the context after it. */
static struct diff_position end_of_hunk(const struct diff_text *old, const struct diff_text *new,
                                        struct diff_position at)
{
    long unchanged = 0;
    while ((at.x < old->count || at.y < new->count) && unchanged <= 2 * CONTEXT_LINES) {
        bool removed = is_changed(old, at.x), added = is_changed(new, at.y);
        unchanged = removed || added ? 0 : unchanged + 1;
        at.x += removed || !added;
        at.y += added || !removed;
    }
    long excess = unchanged > CONTEXT_LINES ? unchanged - CONTEXT_LINES : 0;
    return (struct diff_position){at.x - excess, at.y - excess};
}

static void add_hunk(struct weir_text *diff, const struct diff_text *old, const struct diff_text *new,
                     struct diff_position at, struct diff_position end)
{
    weir_text_format(diff, "@@ -%ld,%ld +%ld,%ld @@\n", at.x + (end.x > at.x), end.x - at.x, at.y + (end.y > at.y),
                     end.y - at.y);
    while (at.x < end.x || at.y < end.y) {
        if (is_changed(old, at.x)) {
            add_line(diff, "-", &old->lines[at.x++]);
        } else if (is_changed(new, at.y)) {
            add_line(diff, "+", &new->lines[at.y++]);
        } else {
            add_line(diff, " ", &old->lines[at.x++]);
            at.y++;
        }
    }
}

static void add_hunks(struct weir_text *diff, const struct diff_text *old, const struct diff_text *new)
{
    for (struct diff_position at = {0}; at.x < old->count || at.y < new->count;) {
        if (!is_changed(old, at.x) && !is_changed(new, at.y)) {
            at = (struct diff_position){at.x + 1, at.y + 1};
            continue;
        }
        long context = at.x < CONTEXT_LINES ? at.x : CONTEXT_LINES;
        struct diff_position end = end_of_hunk(old, new, at);
        add_hunk(diff, old, new, (struct diff_position){at.x - context, at.y - context}, end);
        at = end;
    }
}

void weir_text_diff(struct weir_text *diff, const char *path, const char *before, const char *after)
{
    if (strcmp(before, after) == 0)
        return;
    struct weir_arena arena = {.memory = diff->memory};
    struct diff_text old = {0}, new = {0};
    if (split_lines(&arena, before, &old) && split_lines(&arena, after, &new) && flag_changes(&arena, &old, &new)) {
        weir_text_format(diff, "--- %s\n+++ %s\n", path, path);
        add_hunks(diff, &old, &new);
    } else {
        diff->failed = true;
    }
    weir_arena_clear(&arena);
}
