/* The project file's JSON Schema (draft 7), made from the catalog, for editors that complete and check YAML. */
#pragma once

#include "weir/text.h"

void weir_json_schema(struct weir_text *text);
