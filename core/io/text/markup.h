/* Telling JSON and XML from delimited text. */
#pragma once

#include "data/values/value.h"

enum markup { MARKUP_NONE, MARKUP_JSON, MARKUP_XML };

/* By the start of a file, which is followed by slack. */
enum markup markup_of(struct span head);
/* The same, or by its name where the text leaves it open. */
enum markup markup_of_file(struct weir_host *host, const char *path);
/* Says which source reads it. Returns false. */
bool fail_markup(const char *file, enum markup markup, struct weir_error *error);
