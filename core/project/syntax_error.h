/* libyaml's complaints, put in plain words. */
#pragma once

#include "weir/error.h"

#include <yaml.h>

/* A character that looks like a space and is text to YAML, as pasted from a web page. */
struct odd_space {
    unsigned line; /* 0 if there is none */
    const char *name;
};

#define ODD_SPACE_ADVICE "line %u holds %s, which YAML does not take for a space"

struct odd_space find_odd_space(const char *text);

/* `text` is what the parser was given. Returns false. */
bool fail_syntax(struct weir_error *error, const char *name, const char *text, const yaml_parser_t *parser);
