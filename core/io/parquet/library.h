/* Loading the Parquet module, and giving it weir's memory and files. */
#pragma once

#include "base/file.h"
#include "io/parquet/module.h"
#include "plan/check.h"

#define PARQUET_SIGNATURE "PAR1"

/* Set once parquet_load has succeeded. */
extern const struct parquet_module *parquet;

bool parquet_load(struct weir_error *error);
/* The same, for a component's check. It also sets the library's memory aside. */
bool check_parquet_library(struct check *check);

/* Large blocks that the library has given back. The next row group's pages are much the same size. */
struct kept_blocks {
    void *blocks[16];
    size_t count;
};

void kept_blocks_free(struct kept_blocks *kept);

struct library_port {
    struct parquet_port calls;
    struct weir_memory *memory;
    struct file *file;        /* NULL collects what is written in `written` */
    struct weir_text written; /* the owner frees it */
    const char *refusal;      /* what goes before a cause that the library gives: "it cannot be read as Parquet" */
    struct kept_blocks kept;  /* likewise */
    bool keeps_blocks, has_failed, is_library_at_fault;
    struct weir_error error; /* the first */
};

struct library_port library_port_start(struct weir_memory *memory, struct file *file, const char *refusal);
/* Gives the port's error, which names the file. Returns false. */
bool fail_at_port(const struct library_port *port, const char *path, struct weir_error *error);
