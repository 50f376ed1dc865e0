#include "io/xlsx/biff.h"

#include "io/xlsx/compound_file.h"

#include <iconv.h>
#include <stdlib.h>
#include <utf8proc.h>

enum record_type {
    FORMULA = 0x06,
    END = 0x0a,
    SHEET_LINKS = 0x17,
    NAME = 0x18,
    DATE_MODE = 0x22,
    PASSWORD = 0x2f,
    CONTINUATION = 0x3c,
    CODE_PAGE = 0x42,
    AUTHOR = 0x5c,
    SHEET = 0x85,
    SHORT_NUMBERS = 0xbd,
    RICH_LABEL = 0xd6,
    STYLE = 0xe0,
    MERGED = 0xe5,
    STRINGS = 0xfc,
    SHARED_LABEL = 0xfd,
    LINKED_BOOK = 0x1ae,
    NUMBER = 0x203,
    LABEL = 0x204,
    BOOL_OR_ERROR = 0x205,
    FORMULA_TEXT = 0x207,
    ARRAY_FORMULA = 0x221,
    DATA_TABLE = 0x236,
    SHORT_NUMBER = 0x27e,
    FORMAT = 0x41e,
    SHARED_FORMULA = 0x4bc,
    BEGINNING = 0x809
};

enum {
    RECORD_HEAD = 4,
    SHORT_NUMBER_BYTES = 6,
    FORMAT_IDS = 65536,
    MAX_COLUMNS = 256,
    OWN_BOOK_MARK = 0x401,
    MAX_SHEETS = 10000
};

/* A place inside a record. Reading past the record's end gives zeros, and breaks it for good. */
struct record {
    const struct biff_book *book;
    size_t at, end;
    unsigned type;
    bool is_broken;
};

struct biff_string {
    uint32_t at, end;
};

struct biff_place {
    uint16_t row, column; /* from 0 */
    uint32_t record;
};

static struct record record_at(const struct biff_book *book, size_t start)
{
    size_t at = start + RECORD_HEAD, end = at <= book->size ? at + little_endian(book->bytes + start + 2, 2) : SIZE_MAX;
    return end > book->size ? (struct record){book, book->size, book->size, .is_broken = true}
                            : (struct record){book, at, end, .type = little_endian(book->bytes + start, 2)};
}

static uint32_t take(struct record *record, size_t count)
{
    record->is_broken |= count > record->end - record->at;
    if (record->is_broken)
        return 0;
    record->at += count;
    return count <= 4 ? little_endian(record->book->bytes + record->at - count, count) : 0;
}

/* At the end of a record, moves into the one that continues it. */
static bool go_on(struct record *record)
{
    if (record->at < record->end || record->is_broken)
        return false;
    *record = record_at(record->book, record->end);
    record->is_broken |= record->type != CONTINUATION;
    return true;
}

static bool fail_damaged(const struct workbook *workbook, struct weir_error *error)
{
    return archive_fail(&workbook->archive, error, "a record is out of place, or too short");
}

/* ---- Text */

static void add_character(struct weir_text *text, uint32_t code)
{
    uint8_t bytes[4];
    bool is_half = code >= 0xd800 && code < 0xe000;
    weir_text_append(text, (char *)bytes, (size_t)utf8proc_encode_char(is_half ? 0xfffd : (int32_t)code, bytes));
}

/* Each record that the characters run into says again how wide they are. `text` may be NULL. */
static void take_unicode(struct record *record, size_t count, struct weir_text *text)
{
    enum { IS_WIDE = 1, HAS_READINGS = 4, HAS_RUNS = 8 };
    uint32_t flags = take(record, 1), high = 0;
    size_t extra = flags & HAS_RUNS ? 4 * (size_t)take(record, 2) : 0;
    extra += flags & HAS_READINGS ? take(record, 4) : 0;
    for (; count && !record->is_broken; count--) {
        flags = go_on(record) ? take(record, 1) : flags;
        uint32_t code = take(record, flags & IS_WIDE ? 2 : 1);
        if (!text)
            continue;
        if (high && code >> 10 == 0xdc00 >> 10)
            code = 0x10000 + ((high & 0x3ff) << 10 | (code & 0x3ff));
        else if (high)
            add_character(text, high);
        high = code >> 10 == 0xd800 >> 10 && count > 1 ? code : 0;
        if (!high)
            add_character(text, code);
    }
    for (size_t step; extra && !record->is_broken; extra -= step) {
        go_on(record);
        take(record, step = MIN(extra, record->end - record->at));
    }
}

static bool decode(const struct workbook *workbook, struct span bytes, struct weir_text *text, struct weir_error *error)
{
    unsigned page = workbook->old->code_page;
    iconv_t decoder = iconv_open("UTF-8", page == 10000 || page == 32768 ? "MACINTOSH"
                                          : page == 32769                ? "CP1252"
                                          : page                         ? weir_label_format("CP%u", page).text
                                                                         : "ASCII");
    size_t room = 4 * bytes.length;
    char *in = (char *)bytes.bytes, *start = weir_alloc(text->memory, room), *out = start;
    bool is_open = (intptr_t)decoder != -1;
    bool fine = start && is_open && iconv(decoder, &in, &bytes.length, &out, &room) == 0 &&
                iconv(decoder, NULL, NULL, &out, &room) == 0;
    if (fine)
        weir_text_append(text, start, (size_t)(out - start));
    else if (start)
        weir_fail(error, "%s has text that is not in the code page that it states (%u); save it as .xlsx",
                  workbook->archive.path, page);
    if (is_open)
        iconv_close(decoder);
    weir_free(start);
    return fine;
}

/* `width` is that of the length before it. */
static bool take_text(struct record *record, size_t width, const struct workbook *workbook, struct weir_text *text,
                      struct weir_error *error)
{
    size_t count = take(record, width);
    if (record->book->is_unicode) {
        if (count)
            take_unicode(record, count, text);
        return record->is_broken ? fail_damaged(workbook, error) : !text->failed;
    }
    struct weir_text stored = {.memory = text->memory};
    bool is_ascii = true;
    for (; count && !record->is_broken; count--) {
        go_on(record);
        char byte = (char)take(record, 1);
        is_ascii &= !(byte & 0x80);
        weir_text_append(&stored, &byte, 1);
    }
    struct span bytes = {weir_text_string(&stored), stored.length};
    if (is_ascii)
        weir_text_append(text, bytes.bytes, bytes.length);
    bool fine = record->is_broken ? fail_damaged(workbook, error)
                                  : !stored.failed && (is_ascii || decode(workbook, bytes, text, error));
    weir_text_free(&stored);
    return fine && !text->failed;
}

/* ---- The workbook's own records */

static bool list_strings(struct record *record, struct workbook *workbook)
{
    struct biff_book *book = workbook->old;
    take(record, 4);
    size_t count = take(record, 4);
    count = MIN(count, book->size / 3);
    if (!(book->strings = WEIR_ARENA_NEW(&workbook->arena, struct biff_string, count)))
        return false;
    /* Some writers count too many. A cell that names one which is not there is refused. */
    struct record rest = *record;
    for (book->string_count = 0; book->string_count < count; book->string_count++) {
        go_on(&rest);
        book->strings[book->string_count] = (struct biff_string){(uint32_t)rest.at, (uint32_t)rest.end};
        take_unicode(&rest, take(&rest, 2), NULL);
        if (rest.is_broken)
            break;
    }
    return true;
}

/* What is needed only while the workbook's own records are read. */
struct globals {
    struct number_style *formats[FORMAT_IDS]; /* those that the file defines */
    uint32_t sheet_numbers[MAX_SHEETS];       /* for each tab, from 1; 0 if it has no cells */
    size_t tab_count, book_count, own_book;
    struct record links;
};

static bool list_sheet(struct record *record, struct workbook *workbook, struct globals *globals,
                       struct weir_error *error)
{
    struct weir_text name = {.memory = workbook->arena.memory};
    struct worksheet sheet = {.start = take(record, 4)};
    sheet.is_hidden = take(record, 1) & 3;
    bool has_cells = take(record, 1) == 0, is_read = take_text(record, 1, workbook, &name, error);
    if (!(sheet.name = weir_text_finish(&name, &workbook->arena)) || !is_read ||
        (globals->tab_count == MAX_SHEETS && !fail_damaged(workbook, error)) ||
        (has_cells && !WEIR_ARENA_EXTEND(&workbook->arena, workbook->sheets, workbook->sheet_count)))
        return false;
    if (has_cells)
        workbook->sheets[workbook->sheet_count++] = sheet;
    globals->sheet_numbers[globals->tab_count++] = has_cells ? (uint32_t)workbook->sheet_count : 0;
    return true;
}

/* Only a name that stands for one block of cells of this workbook, from Excel 97 on. */
static bool list_name(struct record record, struct workbook *workbook, const struct globals *globals)
{
    enum { AREA_TOKEN = 0x1b, AREA_BYTES = 11, LINK_BYTES = 6 };
    struct biff_book *book = workbook->old;
    struct weir_text name = {.memory = workbook->arena.memory};
    struct record link = globals->links;
    size_t length = take(&record, 4) >> 24, formula_bytes = take(&record, 2);
    take(&record, 8);
    take_unicode(&record, length, &name);
    bool is_area = formula_bytes == AREA_BYTES && (take(&record, 1) & 0x1f) == AREA_TOKEN;
    take(&link, 2 + (size_t)take(&record, 2) * LINK_BYTES);
    uint32_t linked_book = take(&link, 2), tab = take(&link, 2), last_tab = take(&link, 2);
    uint32_t rows = take(&record, 4), columns = take(&record, 4);
    const char *text = weir_text_finish(&name, &workbook->arena);
    if (!text || !is_area || record.is_broken || link.is_broken || linked_book != globals->own_book ||
        tab != last_tab || tab >= globals->tab_count || !globals->sheet_numbers[tab])
        return text != NULL;
    if (!WEIR_ARENA_EXTEND(&workbook->arena, book->names, book->name_count))
        return false;
    book->names[book->name_count++] = (struct defined_name){
        text, .sheet = &workbook->sheets[globals->sheet_numbers[tab] - 1],
        .range = {{(columns & 0xff) + 1, (rows & 0xffff) + 1}, {(columns >> 16 & 0xff) + 1, (rows >> 16) + 1}}};
    return true;
}

static bool list_format(struct record *record, struct workbook *workbook, struct number_style **formats,
                        struct weir_error *error)
{
    struct weir_text code = {.memory = workbook->arena.memory};
    uint32_t id = take(record, 2);
    bool fine = take_text(record, record->book->is_unicode ? 2 : 1, workbook, &code, error) &&
                (formats[id] = WEIR_ARENA_NEW(&workbook->arena, struct number_style, 1));
    if (fine)
        *formats[id] = style_of_format_code(weir_text_string(&code), &workbook->arena);
    weir_text_free(&code);
    return fine;
}

static bool list_style(struct record *record, struct workbook *workbook, struct number_style *const *formats)
{
    uint32_t id = take(record, 4) >> 16;
    if (!WEIR_ARENA_EXTEND(&workbook->arena, workbook->styles, workbook->style_count))
        return false;
    workbook->styles[workbook->style_count++] = formats[id] ? *formats[id] : style_of_builtin_format(id);
    return true;
}

/* As xlwt and LibreOffice sign. */
static void note_writer(struct biff_book *book, struct span name)
{
    book->has_empty_placeholders = name.length > 4 && memcmp(name.bytes, "None ", 5) == 0;
    book->has_zero_for_text = name.length > 7 && memcmp(name.bytes, "\4\0\0Calc ", 8) == 0;
}

/* Styles and names take a second pass, since they refer to formats and sheets. */
static bool read_globals(struct workbook *workbook, struct globals *globals, bool is_second_pass,
                         struct weir_error *error)
{
    struct biff_book *book = workbook->old;
    bool fine = true;
    for (struct record record = record_at(book, 0); fine && record.type != END; record = record_at(book, record.end)) {
        if (is_second_pass)
            fine = record.type == STYLE
                       ? list_style(&record, workbook, globals->formats)
                       : record.type != NAME || !book->is_unicode || list_name(record, workbook, globals);
        else if (record.type == SHEET_LINKS)
            globals->links = record;
        else if (record.type == LINKED_BOOK && (globals->book_count++, take(&record, 4) >> 16 == OWN_BOOK_MARK))
            globals->own_book = globals->book_count - 1;
        else if (record.type == PASSWORD)
            fine = weir_fail(error, "%s has a password, or is protected; save it with neither", workbook->archive.path);
        else if (record.type == CODE_PAGE)
            book->code_page = take(&record, 2);
        else if (record.type == DATE_MODE)
            workbook->dates = take(&record, 2) ? DATES_FROM_1904 : DATES_FROM_1900;
        else if (record.type == AUTHOR)
            note_writer(book, (struct span){(const char *)book->bytes + record.at, record.end - record.at});
        else if (record.type == STRINGS)
            fine = book->strings ? fail_damaged(workbook, error) : list_strings(&record, workbook);
        else if (record.type == SHEET)
            fine = list_sheet(&record, workbook, globals, error);
        else if (record.type == FORMAT)
            fine = list_format(&record, workbook, globals->formats, error);
        fine = fine && !workbook->arena.exhausted && (!record.is_broken || fail_damaged(workbook, error));
    }
    return fine;
}

bool biff_read_workbook(struct workbook *workbook, struct weir_error *error)
{
    enum { EXCEL_5 = 0x500, EXCEL_97 = 0x600, GLOBALS = 5 };
    struct biff_book *book = workbook->old = WEIR_ARENA_NEW(&workbook->arena, struct biff_book, 1);
    if (!book || !compound_read_workbook(&workbook->archive, &workbook->arena, &book->bytes, &book->size, error))
        return false;
    struct record first = record_at(book, 0);
    uint32_t version = take(&first, 2);
    if (first.type != BEGINNING || (version != EXCEL_5 && version != EXCEL_97) || take(&first, 2) != GLOBALS)
        return weir_fail(error, "%s is not a workbook of Excel 5 or later; save it as .xlsx", workbook->archive.path);
    book->is_unicode = version == EXCEL_97;
    struct globals *globals = weir_alloc_zeroed(workbook->arena.memory, 1, sizeof *globals);
    bool fine =
        globals && read_globals(workbook, globals, false, error) && read_globals(workbook, globals, true, error);
    weir_free(globals);
    return fine && (workbook->sheet_count || weir_fail(error, "%s holds no worksheet", workbook->archive.path));
}

/* ---- A sheet's records */

static int compare_cells(const void *left, const void *right)
{
    const struct biff_place *one = left, *other = right;
    return one->row != other->row ? one->row - other->row : one->column - other->column;
}

/* Of two records for one cell, the later holds. */
static int compare_records(const void *left, const void *right)
{
    int order = compare_cells(left, right);
    return order ? order
                 : COMPARE(((const struct biff_place *)left)->record, ((const struct biff_place *)right)->record);
}

static void put_in_order(struct biff_sheet *list)
{
    size_t kept = 0, sorted = 1;
    while (sorted < list->count && compare_cells(&list->cells[sorted - 1], &list->cells[sorted]) < 0)
        sorted++;
    if (sorted >= list->count)
        return;
    qsort(list->cells, list->count, sizeof *list->cells, compare_records);
    for (size_t index = 0; index < list->count; index++)
        if (index + 1 == list->count || compare_cells(&list->cells[index], &list->cells[index + 1]) != 0)
            list->cells[kept++] = list->cells[index];
    list->count = kept;
}

static bool list_record(struct record *record, struct biff_sheet *list, struct sheet_ranges *ranges)
{
    unsigned type = record->type;
    size_t start = record->at - RECORD_HEAD;
    for (size_t count = type == MERGED ? take(record, 2) : 0; count && !record->is_broken; count--) {
        uint32_t rows = take(record, 4), columns = take(record, 4);
        struct cell_range cells = {{(columns & 0xffff) + 1, (rows & 0xffff) + 1},
                                   {(columns >> 16) + 1, (rows >> 16) + 1}};
        if (cells.first.column <= cells.last.column && cells.last.column <= SHEET_MAX_COLUMNS &&
            !sheet_ranges_list(ranges, RANGE_MERGED, cells))
            return false;
    }
    /* The cells of Excel 2 to 4 are not read, and so must not be passed over. */
    record->is_broken |= (type >= 0x02 && type <= 0x05) || type == 0x206 || type == 0x406;
    if (type != NUMBER && type != SHORT_NUMBER && type != SHORT_NUMBERS && type != SHARED_LABEL && type != LABEL &&
        type != RICH_LABEL && type != BOOL_OR_ERROR && type != FORMULA)
        return true;
    uint32_t row = take(record, 2), column = take(record, 2);
    size_t count = type == SHORT_NUMBERS ? (record->end - record->at) / SHORT_NUMBER_BYTES : 1;
    record->is_broken |= column + count > MAX_COLUMNS;
    if (!WEIR_RESERVE(ranges->memory, list->cells, list->capacity, list->count + count))
        return false;
    while (count--)
        list->cells[list->count++] = (struct biff_place){(uint16_t)row, (uint16_t)column++, (uint32_t)start};
    return true;
}

bool biff_list_cells(struct biff_sheet *list, struct sheet_ranges *ranges, const struct workbook *workbook,
                     const struct worksheet *sheet, struct weir_error *error)
{
    struct record record = record_at(workbook->old, sheet->start);
    record.is_broken |= record.type != BEGINNING;
    /* A chart lies inside its sheet, with cells of its own. */
    for (size_t depth = 1; depth && !record.is_broken;) {
        record = record_at(workbook->old, record.end);
        depth += (size_t)(record.type == BEGINNING) - (size_t)(record.type == END);
        if (depth == 1 && !list_record(&record, list, ranges))
            return false;
    }
    if (record.is_broken)
        return fail_damaged(workbook, error);
    put_in_order(list);
    return sheet_ranges_sort(ranges, workbook, error);
}

struct cell_place biff_cell_place(const struct biff_sheet *list, size_t index)
{
    return (struct cell_place){list->cells[index].column + 1U, list->cells[index].row + 1U};
}

static void add_number(struct weir_text *text, uint64_t bits, double divisor)
{
    struct value value = {0};
    memcpy(&value.real, &bits, sizeof bits);
    value.real /= divisor;
    value_append(text, TYPE_OF(WEIR_FLOAT), &value);
}

/* Thirty bits of an integer or of a float, which may count hundredths. */
static void add_short_number(struct weir_text *text, uint32_t packed)
{
    uint64_t bits = (uint64_t)(packed & ~3U) << 32;
    if (packed & 2)
        memcpy(&bits, &(double){(int32_t)packed >> 2}, sizeof bits);
    add_number(text, bits, packed & 1 ? 100 : 1);
}

static void add_bool_or_error(struct weir_text *text, uint32_t code, bool is_error)
{
    static const char *const errors[] = {[0x00] = "#NULL!", [0x07] = "#DIV/0!", [0x0f] = "#VALUE!", [0x17] = "#REF!",
                                         [0x1d] = "#NAME?", [0x24] = "#NUM!",   [0x2a] = "#N/A"};
    const char *name = code < WEIR_COUNT(errors) && errors[code] ? errors[code] : "#ERROR!";
    weir_text_add(text, is_error ? name : code ? "true" : "false");
}

/* In a shared formula, a part that is not fixed counts from the cell `from`. */
static void add_references(struct weir_text *formula, struct record *tokens, size_t count,
                           const struct biff_place *from)
{
    uint32_t rows[2] = {take(tokens, 2), 0};
    bool is_unicode = tokens->book->is_unicode;
    rows[1] = count > 1 ? take(tokens, 2) : 0;
    for (size_t i = 0; i < MIN(count, WEIR_COUNT(rows)); i++) {
        uint32_t column = take(tokens, is_unicode ? 2 : 1), flags = is_unicode ? column : rows[i];
        uint32_t row = (rows[i] + (from && flags & 0x8000 ? from->row : 0)) & (is_unicode ? 0xffff : 0x3fff);
        column = (column + (from && flags & 0x4000 ? from->column : 0)) & 0xff;
        weir_text_format(formula, "%s ", cell_place_label((struct cell_place){column + 1, row + 1}).text);
    }
}

/* Adds the word for one token, in no order. Any that a total would not have gives false. */
static bool add_token(struct weir_text *formula, struct record *tokens, const struct biff_place *place,
                      uint32_t *last_int)
{
    enum { ADD = 3, PLUS_SIGN = 0x12, PARENTHESES = 0x15, ATTRIBUTE = 0x19, INTEGER = 0x1e, REAL = 0x1f };
    enum { CALL = 0x21, VARYING_CALL = 0x22, CELL = 0x24, AREA = 0x25, NEAR_CELL = 0x2c, NEAR_AREA = 0x2d };
    enum { SUM_ATTRIBUTE = 0x10, CHOICE_ATTRIBUTE = 4, SUM = 4, SUBTOTAL = 344 };
    uint32_t token = take(tokens, 1);
    token = token < 0x20 ? token : (token & 0x1f) | 0x20;
    if (token == CELL || token == AREA || token == NEAR_CELL || token == NEAR_AREA) {
        add_references(formula, tokens, token & 1 ? 2 : 1, token >= NEAR_CELL ? place : NULL);
    } else if (token == CALL || token == VARYING_CALL) {
        take(tokens, token == VARYING_CALL);
        uint32_t function = take(tokens, 2);
        weir_text_add(formula, function == SUM || (function == SUBTOTAL && *last_int % 100 == 9) ? "SUM( " : "f( ");
    } else if (token == ATTRIBUTE) {
        uint32_t kind = take(tokens, 3) & 0xff;
        weir_text_add(formula, kind == SUM_ATTRIBUTE ? "SUM( " : "");
        return kind != CHOICE_ATTRIBUTE;
    } else if (token == INTEGER || token == REAL) {
        *last_int = take(tokens, token == INTEGER ? 2 : 8);
    } else {
        weir_text_add(formula, token == ADD ? "+" : "");
        return token == ADD || token == PLUS_SIGN || token == PARENTHESES;
    }
    return true;
}

/* `record` is at their length. The result ends where they do, and is empty if they are not to be found. */
static struct record formula_tokens(struct record record, const struct biff_sheet *list)
{
    enum { SHARED_TOKEN = 1, SHARED_HEAD = 8 };
    struct record pointer = record;
    if (take(&pointer, 3) >> 16 == SHARED_TOKEN) {
        uint32_t named = take(&pointer, 4);
        const struct biff_place *first = bsearch(&(struct biff_place){(uint16_t)named, (uint16_t)(named >> 16), 0},
                                                 list->cells, list->count, sizeof *first, compare_cells);
        if (!first ||
            (record = record_at(record.book, record_at(record.book, first->record).end)).type != SHARED_FORMULA)
            return (struct record){.book = record.book};
        take(&record, SHARED_HEAD);
    }
    size_t length = take(&record, 2);
    record.end = MIN(record.end, record.at + length);
    return record;
}

static void outline_formula(struct weir_text *formula, struct record tokens, const struct biff_place *place)
{
    for (uint32_t last_int = 0; tokens.at < tokens.end;) {
        if (!add_token(formula, &tokens, place, &last_int) || tokens.is_broken) {
            weir_text_truncate(formula, 0);
            return;
        }
    }
}

/* Whether the last step is &, or a function that gives text; or with `or_may`, one that passes on any value. */
static bool gives_text(struct record tokens, bool or_may)
{
    enum { JOIN = 8, CALL = 0x41, VARYING_CALL = 0x42, SUM_ATTRIBUTE = 0x1019 };
    /* IF, LOOKUP, INDEX, OFFSET, CHOOSE, HLOOKUP, VLOOKUP, T, INDIRECT, and any that is newer than the format */
    static const uint16_t passing[] = {1, 28, 29, 78, 100, 101, 102, 130, 148, 255};
    /* REPT, MID, TEXT, CHAR, LOWER, UPPER, PROPER, LEFT, RIGHT, TRIM, REPLACE, SUBSTITUTE, CLEAN, CONCATENATE */
    static const uint16_t functions[] = {30, 31, 48, 111, 112, 113, 114, 115, 116, 118, 119, 120, 162, 336};
    if (tokens.end - tokens.at < 4)
        return false;
    tokens.at = tokens.end - 4;
    uint32_t last = take(&tokens, 4);
    bool is_call = (last >> 8 & 0xff) == CALL || (last & 0xff) == VARYING_CALL, is_listed = false;
    WEIR_EACH (function, functions, WEIR_COUNT(functions))
        is_listed |= last >> 16 == *function;
    WEIR_EACH (function, passing, WEIR_COUNT(passing))
        is_listed |= or_may && last >> 16 == *function;
    bool is_arithmetic = (last >> 24 >= 3 && last >> 24 < JOIN) || (last & 0xffff) == SUM_ATTRIBUTE;
    return (is_call && is_listed) || last >> 24 == JOIN || (or_may && !is_call && !is_arithmetic);
}

/* Leaves the record at its tokens. */
static bool take_result(struct record *record, const struct workbook *workbook, struct biff_cell *cell,
                        struct weir_text *text, struct weir_error *error)
{
    enum { IS_TEXT, IS_BOOL, IS_ERROR, IS_EMPTY, AWAITS_CALCULATION = 3 };
    uint64_t low = take(record, 4), bits = (uint64_t)take(record, 4) << 32 | low;
    uint32_t flags = take(record, 2), kind = low & 0xff;
    take(record, 4);
    cell->is_result = true;
    if (bits >> 48 != 0xffff) {
        cell->value = !bits && (flags & AWAITS_CALCULATION) == AWAITS_CALCULATION ? BIFF_NO_RESULT : BIFF_NUMBER;
        add_number(text, bits, 1);
    } else if (kind == IS_BOOL || kind == IS_ERROR) {
        add_bool_or_error(text, low >> 16 & 0xff, kind == IS_ERROR);
    } else if (kind == IS_TEXT) {
        struct record next = record_at(record->book, record->end);
        if (next.type == SHARED_FORMULA || next.type == ARRAY_FORMULA || next.type == DATA_TABLE)
            next = record_at(record->book, next.end);
        if (next.type == FORMULA_TEXT)
            return take_text(&next, 2, workbook, text, error);
        cell->value = BIFF_NO_RESULT;
    } else if (kind != IS_EMPTY || record->book->has_empty_placeholders) {
        cell->value = BIFF_NO_RESULT;
    }
    return true;
}

bool biff_read_cell(const struct biff_sheet *list, size_t index, const struct workbook *workbook,
                    struct biff_cell *cell, struct weir_text *text, struct weir_text *formula, struct weir_error *error)
{
    const struct biff_book *book = workbook->old;
    const struct biff_place *place = &list->cells[index];
    struct record record = record_at(book, place->record);
    uint32_t first_column = take(&record, 4) >> 16;
    take(&record, (size_t)(place->column - first_column) * SHORT_NUMBER_BYTES);
    *cell = (struct biff_cell){BIFF_TEXT, .style = take(&record, 2)};
    bool fine = true;
    if (record.type == NUMBER) {
        uint64_t low = take(&record, 4);
        add_number(text, (uint64_t)take(&record, 4) << 32 | low, 1);
        cell->value = BIFF_NUMBER;
    } else if (record.type == SHORT_NUMBER || record.type == SHORT_NUMBERS) {
        add_short_number(text, take(&record, 4));
        cell->value = BIFF_NUMBER;
    } else if (record.type == BOOL_OR_ERROR) {
        uint32_t pair = take(&record, 2);
        add_bool_or_error(text, pair & 0xff, pair >> 8);
    } else if (record.type == FORMULA) {
        bool is_zero = record.end - record.at >= 8 && memcmp(book->bytes + record.at, (char[8]){0}, 8) == 0;
        fine = take_result(&record, workbook, cell, text, error);
        struct record tokens = formula_tokens(record, list);
        outline_formula(formula, tokens, place);
        if (is_zero && gives_text(tokens, book->has_zero_for_text))
            cell->value = BIFF_NO_RESULT;
    } else if (record.type == SHARED_LABEL) {
        uint32_t number = take(&record, 4);
        if (record.is_broken || number >= book->string_count)
            return fail_damaged(workbook, error);
        record = (struct record){book, book->strings[number].at, .end = book->strings[number].end};
        fine = take_text(&record, 2, workbook, text, error);
    } else {
        fine = take_text(&record, 2, workbook, text, error);
    }
    return fine && (record.is_broken ? fail_damaged(workbook, error) : !text->failed && !formula->failed);
}
