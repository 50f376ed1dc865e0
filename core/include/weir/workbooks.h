/* For a program that checks a project again and again, and must stay quick while it does. The texts at the top of a
 * sheet may lie at the far end of the workbook's table of them, which then takes seconds to read. */
#pragma once

#include "weir/memory.h"

/* From now on checks and proposals remember the texts that they have looked up. False when out of memory. Neither may
 * be under way at these two calls, and the second must come before the host is destroyed. */
bool weir_workbooks_remember(struct weir_host *host);
void weir_workbooks_forget(struct weir_host *host);
/* Between those, from any thread: while this is set, a check or a proposal gives up on texts that it has to read. */
void weir_workbooks_stop_reading(struct weir_host *host, bool stops);
