/* The text functions. Lengths and positions count characters, which are code points. */
#include "data/expr/kernels.h"

#include "data/values/spans.h"

static inline void write_concatenation(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    for (size_t index = 0, count = writer->call->expr->count; index < count; index++)
        if (!writer_add(writer, vector_span(&arguments[index], row)))
            return;
}

bool kernel_concatenate(struct call *call)
{
    return write_each_row(call, write_concatenation);
}

bool kernel_len(struct call *call)
{
    const struct vector operand = call->arguments[0];
    int64_t *restrict result = call->result.integers;
    bool counts_bytes = call->expr->arguments[0]->type.kind == WEIR_BYTES;
    for (uint32_t row = 0, rows = call->rows; row < rows; row++) {
        struct span text = vector_span(&operand, row);
        result[row] = (int64_t)(counts_bytes ? text.length : count_characters(text));
    }
    return true;
}

/* ---- Parts */

static inline bool is_count(struct text_result *writer, int64_t count)
{
    if (UNLIKELY(count < 0))
        call_fail(writer->call, writer->row, "the length must be 0 or more");
    return count >= 0;
}

static inline void write_left(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    struct span text = vector_span(&arguments[0], row);
    int64_t count = vector_integer(&arguments[1], row);
    if (is_count(writer, count))
        writer_add(writer, span_before(text, skip_characters(text, (uint64_t)count)));
}

bool kernel_left(struct call *call)
{
    return write_each_row(call, write_left);
}

static inline void write_right(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    struct span text = vector_span(&arguments[0], row);
    int64_t count = vector_integer(&arguments[1], row);
    if (!is_count(writer, count))
        return;
    size_t start = text.length - MIN((uint64_t)count, text.length);
    if (start && !span_is_ascii(span_after(text, start)))
        for (start = text.length; start && count; count -= !is_continuation(text.bytes[start]))
            start--;
    writer_add(writer, span_after(text, start));
}

bool kernel_right(struct call *call)
{
    return write_each_row(call, write_right);
}

static inline void write_substring(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    struct span text = vector_span(&arguments[0], row);
    int64_t start = vector_integer(&arguments[1], row), count = vector_integer(&arguments[2], row);
    if (UNLIKELY(start < 1)) {
        call_fail(writer->call, row, "the start must be 1 or more");
    } else if (is_count(writer, count)) {
        text = span_after(text, skip_characters(text, (uint64_t)start - 1));
        writer_add(writer, span_before(text, skip_characters(text, (uint64_t)count)));
    }
}

bool kernel_substring(struct call *call)
{
    return write_each_row(call, write_substring);
}

static inline struct span without_leading_spaces(struct span text)
{
    while (text.length && text.bytes[0] == ' ')
        text = span_after(text, 1);
    return text;
}

static inline struct span without_trailing_spaces(struct span text)
{
    while (text.length && text.bytes[text.length - 1] == ' ')
        text.length--;
    return text;
}

static inline void write_trimmed(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    writer_add(writer, without_leading_spaces(without_trailing_spaces(vector_span(arguments, row))));
}

static inline void write_left_trimmed(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    writer_add(writer, without_leading_spaces(vector_span(arguments, row)));
}

static inline void write_right_trimmed(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    writer_add(writer, without_trailing_spaces(vector_span(arguments, row)));
}

bool kernel_trim(struct call *call)
{
    if (call->expr->op == OP_TRIM)
        return write_each_row(call, write_trimmed);
    return call->expr->op == OP_LTRIM ? write_each_row(call, write_left_trimmed)
                                      : write_each_row(call, write_right_trimmed);
}

/* ---- Finding and replacing */

/* Occurrences may overlap. Two that share most of their bytes give the part's period, and then only that many more
 * bytes tell whether another follows. So no byte is compared over and over. */
static inline int64_t find_occurrence(struct span text, struct span part, int64_t occurrence)
{
    size_t at = part.length ? find_span(text, part) : SIZE_MAX;
    for (size_t period = SIZE_MAX; at != SIZE_MAX && --occurrence > 0;) {
        struct span after = span_after(text, at + part.length);
        if (period > MIN(part.length / 2, after.length) || memcmp(after.bytes, after.bytes - period, period) != 0) {
            size_t found = find_span(span_after(text, at + 1), part);
            if (found == SIZE_MAX)
                return 0;
            period = found + 1;
        }
        at += period;
    }
    return at == SIZE_MAX ? 0 : (int64_t)count_characters(span_before(text, at)) + 1;
}

bool kernel_findstring(struct call *call)
{
    const struct vector text = call->arguments[0], part = call->arguments[1], occurrence = call->arguments[2];
    for (uint32_t row = 0; row < call->rows; row++) {
        if (UNLIKELY(vector_integer(&occurrence, row) < 1))
            call_fail(call, row, "the occurrence must be 1 or more");
        else
            call->result.integers[row] =
                find_occurrence(vector_span(&text, row), vector_span(&part, row), vector_integer(&occurrence, row));
    }
    return true;
}

static inline void write_replaced(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    struct span text = vector_span(&arguments[0], row), part = vector_span(&arguments[1], row);
    struct span replacement = vector_span(&arguments[2], row);
    for (size_t found; part.length && (found = find_span(text, part)) != SIZE_MAX;) {
        if (!writer_add(writer, span_before(text, found)) || !writer_add(writer, replacement))
            return;
        text = span_after(text, found + part.length);
    }
    writer_add(writer, text);
}

/* One byte for another, which is usual, needs no search. */
static inline void write_swapped(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    struct span text = vector_span(&arguments[0], row);
    if (!writer_reserve(writer, text.length))
        return;
    uint8_t from = (uint8_t)vector_span(&arguments[1], 0).bytes[0],
            to = (uint8_t)vector_span(&arguments[2], 0).bytes[0];
    char *out = writer->at;
    for (size_t at = 0; at < text.length; at += sizeof(byte_vector)) {
        byte_vector bytes = load_vector(text.bytes + at);
        store_vector(out + at, bytes ^ ((byte_vector)(bytes == from) & (uint8_t)(from ^ to)));
    }
    writer->at = out + text.length;
}

static bool is_one_fixed_byte(const struct vector *vector)
{
    return !vector->mask && vector_span(vector, 0).length == 1;
}

bool kernel_replace(struct call *call)
{
    if (is_one_fixed_byte(&call->arguments[1]) && is_one_fixed_byte(&call->arguments[2]))
        return write_each_row(call, write_swapped);
    return write_each_row(call, write_replaced);
}

/* ---- Tokens */

enum { FEW_DELIMITER_BYTES = 32, CODE_POINTS = 0x110000 };

/* A few are searched. More are set in the call's scratch, which has a bit for each character. */
struct delimiter_set {
    struct span text;
    uint8_t *bits;
};

static void set_delimiter_bits(struct delimiter_set delimiters, bool are_set)
{
    for (struct span rest = delimiters.text; rest.length;) {
        int32_t character;
        rest = span_after(rest, first_character(rest, &character));
        if (character >= 0)
            delimiters.bits[character / 8] =
                (uint8_t)(are_set ? delimiters.bits[character / 8] | 1 << character % 8 : 0);
    }
}

static inline struct delimiter_set take_delimiters(struct call *call, uint32_t row)
{
    struct delimiter_set delimiters = {vector_span(&call->arguments[1], row), NULL};
    if (LIKELY(delimiters.text.length <= FEW_DELIMITER_BYTES))
        return delimiters;
    bool are_set = call->scratch && !call->arguments[1].mask;
    if (!call->scratch)
        call->scratch = weir_alloc_zeroed(call->evaluation->memory, CODE_POINTS / 8, 1);
    call->stopped |= !call->scratch;
    delimiters.bits = call->scratch;
    if (delimiters.bits && !are_set)
        set_delimiter_bits(delimiters, true);
    return delimiters;
}

/* Those of a constant stay set for the next row. */
static inline void drop_delimiters(const struct call *call, struct delimiter_set delimiters)
{
    if (UNLIKELY(delimiters.bits && call->arguments[1].mask))
        set_delimiter_bits(delimiters, false);
}

/* The length of the run at the start of `text` whose characters all are, or all are not, delimiters. */
static inline size_t run_length(struct span text, struct delimiter_set delimiters, bool of_delimiters)
{
    if (delimiters.text.length == 1 && !of_delimiters)
        return MIN(find_span(text, delimiters.text), text.length);
    size_t at = 0;
    for (size_t size; at < text.length; at += size) {
        int32_t character;
        size = first_character(span_after(text, at), &character);
        bool is_delimiter = delimiters.bits
                                ? character >= 0 && delimiters.bits[character / 8] >> character % 8 & 1
                                : find_span(delimiters.text, (struct span){text.bytes + at, size}) != SIZE_MAX;
        if (is_delimiter != of_delimiters)
            break;
    }
    return at;
}

/* Takes the next token off the text; it is empty when there is none. */
static inline struct span next_token(struct span *text, struct delimiter_set delimiters)
{
    *text = span_after(*text, run_length(*text, delimiters, true));
    struct span token = span_before(*text, run_length(*text, delimiters, false));
    *text = span_after(*text, token.length);
    return token;
}

static inline void write_token(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    struct span text = vector_span(&arguments[0], row), token;
    int64_t number = vector_integer(&arguments[2], row);
    if (UNLIKELY(number < 1)) {
        call_fail(writer->call, row, "the token's number must be 1 or more");
        return;
    }
    struct delimiter_set delimiters = take_delimiters(writer->call, row);
    do
        token = next_token(&text, delimiters);
    while (--number && token.length);
    drop_delimiters(writer->call, delimiters);
    writer_add(writer, token);
}

bool kernel_token(struct call *call)
{
    return write_each_row(call, write_token);
}

bool kernel_tokencount(struct call *call)
{
    for (uint32_t row = 0; row < call->rows; row++) {
        struct span text = vector_span(&call->arguments[0], row);
        struct delimiter_set delimiters = take_delimiters(call, row);
        int64_t count = 0;
        while (next_token(&text, delimiters).length)
            count++;
        drop_delimiters(call, delimiters);
        call->result.integers[row] = count;
        if (vector_is_null(&call->arguments[1], row) && !vector_is_null(&call->arguments[0], row))
            call_set_null(call, row);
    }
    return true;
}

/* ---- The rest */

static inline void write_replicated(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    struct span text = vector_span(&arguments[0], row);
    int64_t count = vector_integer(&arguments[1], row);
    size_t total;
    if (UNLIKELY(count < 0)) {
        call_fail(writer->call, row, "the count must be 0 or more");
    } else if (__builtin_mul_overflow(text.length, (uint64_t)count, &total) ||
               total > writer->call->evaluation->value_limit) {
        writer_refuse_length(writer);
    } else if (total && writer_reserve(writer, total)) {
        char *out = memcpy(writer->at, text.bytes, text.length);
        for (size_t done = text.length; done < total; done *= 2)
            memcpy(out + done, out, MIN(done, total - done));
        writer->at += total;
    }
}

bool kernel_replicate(struct call *call)
{
    return write_each_row(call, write_replicated);
}

/* The fill is a space unless it is given. */
struct expr *bind_pad(struct compiler *compiler, struct expr *model)
{
    struct expr *arguments[] = {model->arguments[0], model->arguments[1],
                                model->count > 2 ? model->arguments[2] : expr_text(compiler, model->source, " ")};
    struct expr padded = *model;
    padded.arguments = arguments;
    padded.count = WEIR_COUNT(arguments);
    return expr_finish(compiler, &padded);
}

static inline void write_padded(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    struct span text = vector_span(&arguments[0], row), fill = vector_span(&arguments[2], row);
    int64_t width = vector_integer(&arguments[1], row);
    if (UNLIKELY(width < 0)) {
        call_fail(writer->call, row, "the length must be 0 or more");
        return;
    }
    text.length = skip_characters(text, (uint64_t)width);
    size_t lacking = fill.length ? (size_t)width - count_characters(text) : 0, step = count_characters(fill);
    if (UNLIKELY(lacking > writer->call->evaluation->value_limit)) {
        writer_refuse_length(writer);
        return;
    }
    bool is_left = writer->call->expr->op == OP_LPAD, has_room = is_left || writer_add(writer, text);
    for (; has_room && lacking; lacking -= MIN(lacking, step))
        has_room = writer_add(writer, lacking < step ? span_before(fill, skip_characters(fill, lacking)) : fill);
    if (has_room && is_left)
        writer_add(writer, text);
}

bool kernel_pad(struct call *call)
{
    return write_each_row(call, write_padded);
}

static inline void write_reversed(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    struct span text = vector_span(arguments, row);
    if (!writer_reserve(writer, text.length))
        return;
    char *out = writer->at += text.length;
    size_t at = 0;
    for (size_t size; at < text.length; at += size) {
        uint64_t word = load_word(text.bytes + at);
        if (at + 8 <= text.length && !(word & EACH_BYTE(0x80))) {
            size = 8;
            store_word(out -= size, __builtin_bswap64(word));
            continue;
        }
        int32_t character;
        size = first_character(span_after(text, at), &character);
        for (size_t index = size; index; index--)
            *--out = text.bytes[at + index - 1];
    }
}

bool kernel_reverse(struct call *call)
{
    return write_each_row(call, write_reversed);
}

bool kernel_codepoint(struct call *call)
{
    for (uint32_t row = 0; row < call->rows; row++) {
        struct span text = vector_span(&call->arguments[0], row);
        int32_t character = 0;
        if (text.length)
            first_character(text, &character);
        else
            call_set_null(call, row);
        call->result.integers[row] = character;
    }
    return true;
}

struct expr *bind_hex(struct compiler *compiler, struct expr *model)
{
    enum weir_kind kind = model->arguments[0]->type.kind;
    if (kind != WEIR_INT && kind != WEIR_BYTES)
        return expr_mistyped(compiler, "HEX", "a whole number or bytes", model->arguments[0], TYPE_OF(WEIR_INT));
    struct expr *operand = model->arguments[0];
    if (operand->signed_bits) {
        struct value bits = {.integer = (INT64_C(1) << operand->signed_bits) - 1};
        struct expr *mask = expr_constant(compiler, operand->source, operand->type, bits);
        model->arguments[0] = mask ? expr_infix(compiler, "&", operand, mask) : NULL;
    }
    return expr_finish(compiler, model);
}

static inline void write_hex(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    static const char digits[] = "0123456789ABCDEF";
    if (arguments->column.storage == STORE_BYTES) {
        struct span bytes = vector_span(arguments, row);
        for (size_t at = 0; at < bytes.length && writer_reserve(writer, 2); at++) {
            *writer->at++ = digits[(uint8_t)bytes.bytes[at] >> 4];
            *writer->at++ = digits[bytes.bytes[at] & 15];
        }
    } else if (writer_reserve(writer, 16)) {
        uint64_t bits = (uint64_t)vector_integer(arguments, row);
        for (int shift = (63 - __builtin_clzll(bits | 1)) / 4 * 4; shift >= 0; shift -= 4)
            *writer->at++ = digits[bits >> shift & 15];
    }
}

bool kernel_hex(struct call *call)
{
    return write_each_row(call, write_hex);
}
