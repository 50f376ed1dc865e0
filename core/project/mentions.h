/* Finds the parameters that a text mentions: as ${name}, @[name] or :name. */
#pragma once

#include "data/values/value.h"
#include "weir/catalog.h"

/* `name` lies within the text. */
typedef void mention_visitor(void *context, struct span name);

void each_mention(enum weir_language language, const char *text, mention_visitor *visit, void *context);
/* Whether the text is ${name} and no more, which as SQL stands for that variable's text. Accepts NULL. */
bool is_one_mention(const char *text);
