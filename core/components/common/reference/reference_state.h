/* What reference_load.c and reference_find.c share. */
#pragma once

#include "components/common/reference/reference.h"
#include "data/columns/pieces.h"

enum reference_stage { REFERENCE_CHOOSING, REFERENCE_READING, REFERENCE_BUILDING, REFERENCE_READY };

struct reference {
    struct flow_operator *op;
    const struct reference_plan *plan;
    struct database_reader *reader;
    struct row_index *index;              /* NULL when the database is asked for each key */
    struct lru_cache *lru;                /* NULL unless the cache is partial */
    shared_count hits, evictions, offers; /* of a partial cache; an offer is a batch of keys to remember */
    bool *descends;                       /* for each worker: in which direction it last asked the database for keys */
    reference_filter *filter;
    void *filter_context;

    enum reference_stage stage;
    struct cache *cache;
    struct shared_index *shared; /* the cache's, which then owns `index` */
    struct pieces gathered;      /* batches of the input that are too small for a work item of their own */
    size_t sequence;
    unsigned builders;
    struct index_limits limits;
};

struct row_index *reference_create_index(const struct reference *reference, bool small);
/* What a partial cache may hold now. */
size_t reference_lru_limit(const struct reference *reference);
