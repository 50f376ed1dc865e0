/* Appending is all or nothing too: the new file begins as a copy of the old one. */
#pragma once

#include "formats/text_destination.h"

struct old_tail {
    char bytes[4]; /* enough for a line end in any encoding */
    size_t length;
};

/* Copies the destination's old file, if it has any bytes, to the writer's, once its header and encoding are found to
 * be the destination's own. Gives its last bytes. */
bool append_copy_old_file(struct step *step, struct old_tail *tail, struct weir_error *error);
/* Fails if the old file was changed or replaced since then, as by another run. */
bool append_check_old_file(const struct step *step, struct weir_error *error);
