/* The files in layouts/, which the build turns into this table. */
#pragma once

struct built_in_layout {
    const char *path; /* themes/dark.yaml; NULL ends the table */
    const char *text;
};

extern const struct built_in_layout built_in_layouts[];
