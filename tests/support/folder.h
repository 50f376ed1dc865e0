/* Looking at what a run left behind. Texts live in the fixture's arena. */
#pragma once

#include "support/testing.h"

/* Runs SQL on a SQLite file, making it if need be. Gives the rows, a line each, with | between values and None for
 * NULL. */
const char *sqlite_rows(struct fixture *fixture, const char *path, const char *sql);
/* The name and a digest of every file in the working folder; of a .db file's tables, and of a workbook's parts. */
const char *folder_digest(struct fixture *fixture);
/* The text with its lines after the first in sorted order. */
const char *sort_lines(struct fixture *fixture, const char *text);
