/* Stand-ins for terminals and locales that have only ASCII. */
#pragma once

#include <stdint.h>

/* The nearest ASCII for a line, arrow, block or symbol; ? for any other character that is not ASCII already. */
uint32_t nearest_ascii(uint32_t character);
