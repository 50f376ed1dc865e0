/* libyaml's complaints, put in plain words. */
#pragma once

#include "weir/error.h"

#include <yaml.h>

/* `text` is what the parser was given. Returns false. */
bool fail_syntax(struct weir_error *error, const char *name, const char *text, const yaml_parser_t *parser);
