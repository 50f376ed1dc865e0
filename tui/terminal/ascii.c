#include "terminal/ascii.h"

#include "weir/memory.h"

#include <uchar.h>

/* Heavy and double lines stay distinct from light ones, since they show the selection and who waits for whom. */
static const struct {
    char ascii;
    const char32_t *characters;
} stand_ins[] = {
    {'-', U"▔─–—−·▃▄"},
    {'|', U"│▏▕"},
    {'+', U"┌┐└┘╭╮╰╯├┤┬┴┼"},
    {'=', U"━═▅▆≡"},
    {'#', U"┃┏┓┗┛┣┫┳┻╋┯┷█▇▓▌▐■"},
    {'!', U"║⚠"},
    {'*', U"╔╗╚╝╤●•◆★✎"},
    {'.', U"░┄╌▂"},
    {':', U"┆╎▒"},
    {'_', U"▁␣"},
    {'^', U"↑▲▴"},
    {'v', U"↓▼▾"},
    {'<', U"←◀◂‹«≤"},
    {'>', U"→▶▸›»≥❯"},
    {'~', U"…≈"},
    {'o', U"○◦□"},
    {'x', U"✗✕×"},
    {'+', U"✓✔"},
    {'$', U"⏎↵"},
    {'"', U"“”"},
    {'\'', U"‘’"},
};

uint32_t nearest_ascii(uint32_t character)
{
    if (character < 0x80)
        return character;
    for (size_t i = 0; i < WEIR_COUNT(stand_ins); i++)
        for (const char32_t *each = stand_ins[i].characters; *each; each++)
            if (*each == character)
                return (uint32_t)stand_ins[i].ascii;
    return '?';
}
