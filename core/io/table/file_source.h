/* The check of a source that reads files, whatever their format. file_reader.h is its run. */
#pragma once

#include "io/files/source_files.h"
#include "io/table/schema_cache.h"
#include "io/table/table_settings.h"

/* The first member of such a source's config. */
struct file_source {
    struct source_files files;
    struct weir_schema columns; /* without those for the names of the sheet and the file */
    size_t *max_lengths;        /* for each, 0 for any; or NULL */
    bool names_files, names_sheets, is_strict;
    bool has_several_outputs; /* each with some of the columns */
    const char *absence;      /* why there are no files, where if_missing allows that */
    struct key_spec order;
    size_t window_bytes; /* that decompressing the first file takes */
};

struct file_format {
    /* Reads the first file's head as if these columns were declared. The columns go in the check's arena. */
    bool (*read_schema)(struct check *check, struct file_source *source, const struct weir_schema *declared,
                        struct file_schema *schema);
    const char *pipe_refusal; /* the problem with a pipe; NULL if it can read one */
    bool is_uncached;         /* read_schema finds more than the columns, so it is called every time */
    bool is_written_whole;    /* a destination keeps nothing of the file that it replaces */
};

/* Finds the files and their columns, and sets the outputs. Their text keeps the style, for the casts downstream. */
bool check_file_source(struct check *check, struct file_source *source, const struct file_format *format,
                       const struct weir_schema *declared, struct text_style style);
