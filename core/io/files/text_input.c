#include "io/files/text_input.h"

#include "io/files/encoding.h"

#include <string.h>

struct signature {
    struct span bytes;
    const char *meaning;
};

#define BYTES(literal)                                                                                                 \
    {                                                                                                                  \
        literal, sizeof(literal) - 1                                                                                   \
    }

static const struct signature byte_order_marks[] = {
    {BYTES(BYTE_ORDER_MARK), "UTF-8"}, {BYTES("\xff\xfe\0\0"), "UTF-32LE"}, {BYTES("\0\0\xfe\xff"), "UTF-32BE"},
    {BYTES("\xff\xfe"), "UTF-16LE"},   {BYTES("\xfe\xff"), "UTF-16BE"},     {{0}, NULL}};

static const struct signature other_formats[] = {
    {BYTES("PK\3\4"), "a zip archive or an Excel workbook; unpack it, or read it with xlsx_source"},
    {BYTES("\xd0\xcf\x11\xe0"), "an old Excel workbook; read it with xlsx_source"},
    {BYTES("SQLite format 3\0"), "an SQLite database; read it with db_source"},
    {BYTES("PAR1\x15"), "a Parquet file; read it with parquet_source"},
    {BYTES("\xfd\x37zXZ\0"), "compressed with xz; unpack it, or use gzip or zstd"},
    {BYTES("BZh91AY&SY"), "compressed with bzip2; unpack it, or use gzip or zstd"},
    {{0}, NULL}};

/* Leaves `*found` at the table's end if the stream begins with none of them. */
static bool recognise(struct byte_stream *stream, const struct signature *table, const struct signature **found,
                      struct weir_error *error)
{
    enum { LONGEST_SIGNATURE = 16 };
    struct span start;
    if (!stream_peek(stream, LONGEST_SIGNATURE, &start, error))
        return false;
    while (table->meaning &&
           (start.length < table->bytes.length || memcmp(start.bytes, table->bytes.bytes, table->bytes.length) != 0))
        table++;
    *found = table;
    return true;
}

static bool decode(struct text_input *input, struct weir_error *error)
{
    const struct signature *bom;
    if (!recognise(input->text, byte_order_marks, &bom, error))
        return false;
    stream_skip(input->text, bom->bytes.length);
    if (bom->meaning)
        input->encoding = bom == byte_order_marks ? NULL : bom->meaning;
    return !input->encoding || stream_add_decoding(&input->text, input->encoding, error);
}

bool text_input_open(struct text_input *input, struct weir_memory *memory, const char *path, const char *encoding,
                     const atomic_bool *cancel, struct weir_error *error)
{
    *input = (struct text_input){.file = file_open(memory->host, path, error), .encoding = encoding};
    if (!input->file)
        return false;
    file_cancel_when(input->file, cancel);
    input->text = input->raw = stream_from_file(memory, input->file);
    const struct signature *other;
    return input->raw && stream_add_decompression(&input->text, error) &&
           recognise(input->text, other_formats, &other, error) &&
           (!other->meaning ||
            weir_fail(error, "%s is not a text file: it is %s", input->text->name, other->meaning)) &&
           decode(input, error);
}

void text_input_close(struct text_input *input)
{
    stream_close(input->text);
    file_close(input->file);
    *input = (struct text_input){0};
}
