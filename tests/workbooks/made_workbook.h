/* Workbooks made from their XML, so that a test can have in them whatever some program might write. */
#pragma once

#include "support/testing.h"

#define TEXT_CELL(text) "<c t='inlineStr'><is><t>" text "</t></is></c>"
#define NUMBER_CELL(number) "<c><v>" #number "</v></c>"
#define STYLED_CELL(style, number) "<c s='" #style "'><v>" #number "</v></c>"
#define FORMULA_CELL(formula, result) "<c><f>" formula "</f><v>" #result "</v></c>"
#define ROW(cells) "<row>" cells "</row>"

struct made_sheet {
    const char *attributes; /* name='Sales' */
    const char *rows;
    const char *after_rows;
    const char *table; /* its attributes */
};

/* Its cell styles are: 0 general, 1 date, 2 date and time, 3 time, 4 elapsed time, 5 five digits, 6 days as a unit,
 * and from 7 on those of `formats`. */
struct made_workbook {
    struct made_sheet sheets[4];
    const char *properties, *strings, *before_sheet; /* XML, or NULL */
    const char *formats[8];
    struct made_part {
        const char *type, *xml; /* it is xl/TYPE.xml */
    } parts[3];
};

void write_workbook(struct fixture *fixture, const char *path, struct made_workbook workbook);
/* One part's XML, in the fixture's arena. */
const char *read_workbook_part(struct fixture *fixture, const char *path, const char *part);
bool workbook_has_part(const char *path, const char *part);
/* Runs a flow of these components, each on a line of its own. */
struct run_result run_components(struct fixture *fixture, const char *components, uint64_t budget);
