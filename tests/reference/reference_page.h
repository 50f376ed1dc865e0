/* Writes docs/components.md from the catalog. */
#pragma once

#include "weir/text.h"

void write_reference_page(struct weir_text *page);
