/* Errors are return values: a function returns false or NULL and fills in the caller's weir_error. */
#pragma once

#include <stdbool.h>

#define WEIR_PRINTF(format_index, first) __attribute__((format(printf, format_index, first)))

/* The causes that code acts on, so that none has to search a message. */
enum weir_error_kind { WEIR_ERROR_OTHER, WEIR_ERROR_OUT_OF_MEMORY, WEIR_ERROR_UNKNOWN_COLUMN };

struct weir_error {
    char message[1024];
    enum weir_error_kind kind; /* set it after weir_fail; weir_fail_within keeps it */
    char property[32];         /* the setting that would cure it, or "" */
    bool is_in_doubt;          /* of a commit: it may have taken effect all the same */
};

/* All three return false, so that a failure is reported and passed up in one statement. */
bool weir_fail(struct weir_error *error, const char *format, ...) WEIR_PRINTF(2, 3);
bool weir_fail_setting(struct weir_error *error, const char *property, const char *format, ...) WEIR_PRINTF(3, 4);
/* Puts "context: " before the message. */
bool weir_fail_within(struct weir_error *error, const char *format, ...) WEIR_PRINTF(2, 3);

/* A failed allocation writes no message, so an empty one reads as "out of memory". */
const char *weir_error_text(const struct weir_error *error);
