/* Appending is all or nothing too: the new file begins as a copy of the old one. */
#pragma once

#include "io/text/destination/text_destination.h"

struct old_tail {
    char bytes[4]; /* enough for a line end in any encoding */
    size_t length;
};

/* Compares the old file's header and encoding with the destination's, and gives the writer its line end. */
bool append_examine_old_file(struct flow_operator *op, struct weir_error *error);
/* Copies the old file, if there is one, to the writer's. Gives its last bytes. */
bool append_copy_old_file(struct flow_operator *op, struct old_tail *tail, struct weir_error *error);
