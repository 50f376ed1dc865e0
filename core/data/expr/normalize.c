/* NORMALIZE and UNACCENT, through utf8proc. */
#include "data/expr/kernels.h"

#include "data/values/accents.h"
#include "data/values/spans.h"

#include <stdalign.h>

/* utf8proc orders a run of marks in quadratic time. No script needs more than 30. */
enum { MAX_MARKS = 100 };

struct expr *bind_normalize(struct compiler *compiler, struct expr *model)
{
    static const struct {
        const char *name;
        unsigned options;
    } forms[] = {{"NFC", UTF8PROC_COMPOSE},
                 {"NFD", UTF8PROC_DECOMPOSE},
                 {"NFKC", UTF8PROC_COMPOSE | UTF8PROC_COMPAT},
                 {"NFKD", UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT}};
    for (size_t index = 0; index < WEIR_COUNT(forms); index++) {
        if (model->count == 1 || span_is_word(model->arguments[1]->constant.span, forms[index].name)) {
            model->normal_form = forms[index].options | UTF8PROC_STABLE;
            return expr_finish(compiler, model);
        }
    }
    return compiler_fail(compiler, model->arguments[1]->source, "the form is \"NFC\", \"NFD\", \"NFKC\" or \"NFKD\"");
}

/* How many characters the text decomposes into; SIZE_MAX if it has too many marks in a row. */
static size_t count_decomposed(struct span text, utf8proc_option_t form)
{
    size_t count = 0, marks = 0;
    while (text.length && marks <= MAX_MARKS) {
        int32_t character, first = 0;
        text = span_after(text, first_character(text, &character));
        count += character < 0 ? 1 : (size_t)utf8proc_decompose_char(character, &first, 1, form, NULL);
        marks = utf8proc_get_property(first)->combining_class ? marks + 1 : 0;
    }
    return marks <= MAX_MARKS ? count : SIZE_MAX;
}

/* The characters are decomposed into the writer's own room, and encoded there again. */
static void write_normalized(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    struct span text = vector_span(arguments, row);
    if (span_is_ascii(text)) {
        writer_add(writer, text);
        return;
    }
    utf8proc_option_t form = writer->call->expr->normal_form;
    size_t count = count_decomposed(text, form);
    if (count == SIZE_MAX) {
        call_fail(writer->call, row, "the text has more than %d combining marks in a row", MAX_MARKS);
        return;
    }
    if (!writer_reserve(writer, (count + 2) * sizeof(int32_t)))
        return;
    int32_t *characters = (void *)(writer->at + -(uintptr_t)writer->at % alignof(int32_t));
    utf8proc_ssize_t length = utf8proc_decompose((const utf8proc_uint8_t *)text.bytes, (utf8proc_ssize_t)text.length,
                                                 characters, (utf8proc_ssize_t)count, form);
    if (length > 0 && writer->call->expr->op == OP_UNACCENT)
        length = drop_accents(characters, length);
    length = length < 0 ? length : utf8proc_reencode(characters, length, form);
    if (length < 0)
        call_fail(writer->call, row, "%s", utf8proc_errmsg(length));
    else
        writer->at = (char *)memmove(writer->at, characters, (size_t)length) + length;
}

bool kernel_normalize(struct call *call)
{
    return write_each_row(call, write_normalized);
}
