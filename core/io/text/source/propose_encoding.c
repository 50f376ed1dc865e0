/* Bytes do not say what their encoding is, so it is always the user who chooses, by how the text looks. */
#include "io/files/encoding.h"
#include "io/text/source/propose_text.h"
#include "io/text/text_table.h"
#include "plan/component.h"

#include <errno.h>

enum { TELLING_BYTES = 64, LEADING_BYTES = 16 };

const struct weir_encoding *weir_encoding_at(size_t index)
{
    static const struct weir_encoding encodings[] = {{"utf-8", "Unicode"},
                                                     {"windows-1252", "Western"},
                                                     {"windows-1250", "Central European"},
                                                     {"windows-1251", "Cyrillic"},
                                                     {"windows-1253", "Greek"},
                                                     {"windows-1254", "Turkish"},
                                                     {"windows-1255", "Hebrew"},
                                                     {"windows-1256", "Arabic"},
                                                     {"windows-1257", "Baltic"},
                                                     {"windows-1258", "Vietnamese"},
                                                     {"windows-874", "Thai"},
                                                     {"cp932", "Japanese"},
                                                     {"gb18030", "Chinese"},
                                                     {"big5", "Chinese"},
                                                     {"cp949", "Korean"},
                                                     {"euc-jp", "Japanese"},
                                                     {"iso-8859-1", "Western"},
                                                     {"iso-8859-15", "Western"},
                                                     {"iso-8859-2", "Central European"},
                                                     {"koi8-r", "Cyrillic"},
                                                     {"macintosh", "Western, Mac"},
                                                     {"cp850", "Western, DOS"},
                                                     {"cp437", "American, DOS"},
                                                     {"cp852", "Central European, DOS"},
                                                     {"cp866", "Cyrillic, DOS"},
                                                     {"ibm037", "EBCDIC"},
                                                     {"utf-16le", "Unicode"},
                                                     {"utf-16be", "Unicode"},
                                                     {"utf-32le", "Unicode"},
                                                     {"utf-32be", "Unicode"}};
    return index < WEIR_COUNT(encodings) ? &encodings[index] : NULL;
}

bool weir_show_decoded(struct weir_text *shown, const char *bytes, size_t length, const char *encoding)
{
    struct weir_error ignored;
    if (!encoding_resolve(encoding, &encoding, &(bool){false}, &ignored))
        return false;
    iconv_t converter = iconv_open("UTF-8", encoding ? encoding : "UTF-8");
    if ((intptr_t)converter == -1)
        return false;
    char decoded[4 * TELLING_BYTES], *from = (char *)bytes, *to = decoded;
    size_t room = sizeof decoded;
    /* The bytes may end within a character. */
    bool is_read = iconv(converter, &from, &length, &to, &room) != (size_t)-1 || errno != EILSEQ;
    iconv(converter, NULL, NULL, &to, &room);
    iconv_close(converter);
    if (is_read)
        weir_text_add_printable(shown, decoded, (size_t)(to - decoded));
    return is_read;
}

/* Where the first bytes that are not UTF-8 are; failing those, the first that are not ASCII. */
struct utf8_survey {
    size_t telling_at, good_characters, bad_bytes;
};

static struct utf8_survey survey_bytes(struct span head, bool is_whole_file)
{
    struct utf8_survey survey = {0};
    for (size_t at = 0; at < head.length; at++) {
        unsigned char lead = (unsigned char)head.bytes[at];
        size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
        if (lead < 0x80)
            continue;
        if (at + length > head.length && !is_whole_file)
            break;
        bool is_good = at + length <= head.length && utf8_is_valid(head.bytes + at, length);
        if (survey.bad_bytes == 0 && (!is_good || survey.good_characters == 0))
            survey.telling_at = at;
        survey.good_characters += is_good;
        survey.bad_bytes += !is_good;
        at += is_good ? length - 1 : 0;
    }
    return survey;
}

/* From a little before that place to the end of its line. */
static struct span text_around(struct span head, size_t at)
{
    size_t start = at, end = at;
    while (start > 0 && at - start < LEADING_BYTES && head.bytes[start - 1] >= ' ' && !(head.bytes[start - 1] & 0x80))
        start--;
    while (end < head.length && end - start < TELLING_BYTES && head.bytes[end] != '\n' && head.bytes[end] != '\r')
        end++;
    return (struct span){head.bytes + start, end - start};
}

bool propose_encoding(struct proposer *proposer, struct span head, bool is_whole_file)
{
    struct weir_proposal *proposal = proposer->proposal;
    struct utf8_survey survey = survey_bytes(head, is_whole_file);
    const char *nul = head.length ? memchr(head.bytes, '\0', MIN(head.length, TELLING_BYTES)) : NULL;
    bool is_wide = nul && (text_has_nul_bytes(head) || survey.bad_bytes > 0);
    struct span sample =
        is_wide ? (struct span){head.bytes, MIN(head.length, TELLING_BYTES)} : text_around(head, survey.telling_at);
    proposal->telling_bytes = weir_arena_copy(&proposal->arena, sample.bytes, sample.length);
    proposal->telling_length = sample.length;
    const char *key = source_encoding_property.key;
    if (is_wide)
        return !propose_question(
            proposer, key, (nul - head.bytes) % 2 ? CHOICES("utf-16le", "utf-16be") : CHOICES("utf-16be", "utf-16le"),
            NULL, "there are NUL bytes, as in UTF-16 or in what is not text");
    /* Another encoding would garble all the rest, where UTF-8 stops at the damage. */
    if (survey.bad_bytes > 0 && survey.good_characters >= survey.bad_bytes)
        return !propose_question(proposer, key, CHOICES("utf-8", "windows-1252"), NULL,
                                 "some of the text is not UTF-8");
    return survey.bad_bytes == 0 ||
           !propose_question(proposer, key, CHOICES("windows-1252", "windows-1250"), NULL, "the text is not UTF-8");
}
