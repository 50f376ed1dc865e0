#include "weir/error.h"

#include <stdarg.h>
#include <stdio.h>

/* The arguments may point into the error itself, so the message is formatted aside. */
WEIR_PRINTF(3, 0)
static void set_error(struct weir_error *error, const char *property, const char *format, va_list arguments)
{
    struct weir_error made = {0};
    vsnprintf(made.message, sizeof made.message, format, arguments);
    snprintf(made.property, sizeof made.property, "%s", property);
    *error = made;
}

bool weir_fail(struct weir_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(error, "", format, arguments);
    va_end(arguments);
    return false;
}

bool weir_fail_setting(struct weir_error *error, const char *property, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(error, property, format, arguments);
    va_end(arguments);
    return false;
}

bool weir_fail_within(struct weir_error *error, const char *format, ...)
{
    struct weir_error context;
    va_list arguments;
    va_start(arguments, format);
    set_error(&context, "", format, arguments);
    va_end(arguments);
    struct weir_error cause = *error;
    weir_fail_setting(error, cause.property, "%s: %s", context.message, weir_error_text(&cause));
    error->kind = cause.message[0] ? cause.kind : WEIR_ERROR_OUT_OF_MEMORY;
    error->is_in_doubt = cause.is_in_doubt;
    return false;
}

const char *weir_error_text(const struct weir_error *error)
{
    return error->message[0] ? error->message : "out of memory";
}
