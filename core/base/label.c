#include "weir/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { EXCERPT_BYTES = 80 };

static const char size_units[] = "KMGT";

struct weir_label weir_label_format(const char *format, ...)
{
    struct weir_label label;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label.text, sizeof label.text, format, arguments);
    va_end(arguments);
    return label;
}

struct weir_label weir_excerpt(const char *bytes, size_t length)
{
    struct weir_label inside = {0};
    size_t done = 0;
    for (char *end = inside.text; done < length && end < inside.text + EXCERPT_BYTES;) {
        struct weir_shown shown = weir_show_character(bytes + done, length - done);
        end = stpcpy(end, shown.text);
        done += shown.consumed;
    }
    return weir_label_format("\"%s%s\"", inside.text, done < length ? "..." : "");
}

/* Divides by `base` until the amount is short; shows a tenth below 10. Whole tenths keep the locale out of it. */
static struct weir_label scaled_label(uint64_t amount, double base, const char *units, const char *suffix)
{
    double scaled = (double)amount / base;
    for (; scaled >= 999.5 && units[1]; units++)
        scaled /= base;
    uint64_t tenths = (uint64_t)(scaled * 10 + 0.5);
    if (tenths < 100)
        return weir_label_format("%" PRIu64 ".%" PRIu64 " %c%s", tenths / 10, tenths % 10, *units, suffix);
    return weir_label_format("%" PRIu64 " %c%s", (uint64_t)(scaled + 0.5), *units, suffix);
}

struct weir_label weir_size_label(uint64_t bytes)
{
    return bytes < 1000 ? weir_label_format("%" PRIu64 " B", bytes) : scaled_label(bytes, 1024, size_units, "B");
}

struct weir_label weir_count_label(uint64_t count)
{
    if (count < 1000)
        return weir_label_format("%" PRIu64, count);
    return weir_label_format("%s,%03" PRIu64, weir_count_label(count / 1000).text, count % 1000);
}

struct weir_label weir_counted_label(uint64_t count, const char *noun)
{
    return weir_label_format("%s %s%s", weir_count_label(count).text, noun, count == 1 ? "" : "s");
}

struct weir_label weir_short_count_label(uint64_t count)
{
    return count < 10000 ? weir_count_label(count) : scaled_label(count, 1000, "kMGT", "");
}

bool weir_size_parse(const char *text, uint64_t *bytes)
{
    double amount = 0, place = 1;
    if (!isdigit((unsigned char)*text))
        return false;
    for (; isdigit((unsigned char)*text); text++)
        amount = amount * 10 + (*text - '0');
    if (*text == '.')
        for (text++; isdigit((unsigned char)*text); text++)
            amount += (*text - '0') * (place /= 10);
    text += strspn(text, " ");
    const char *unit = *text ? strchr(size_units, toupper((unsigned char)*text)) : NULL;
    if (unit) {
        amount *= (double)(UINT64_C(1024) << 10 * (unit - size_units));
        text += strcasecmp(text + 1, "ib") == 0 ? 2 : 1;
    }
    if ((*text && strcasecmp(text, "b") != 0) || amount > 0x1p62)
        return false;
    *bytes = (uint64_t)amount;
    return true;
}
