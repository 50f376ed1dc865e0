/* Finds the rows whose text is most like a given one: exactly those that comparing all pairs would.
 *
 * Consecutive rows make a shard, which is one block of bytes, in memory or on disk. A shard's entries are its distinct
 * texts, ordered by exact columns and length, and it lists the entries that have each trigram. An edit spoils at most
 * one of several trigrams that do not touch, so a text within d edits has one of any d + 1 such, and only the lists of
 * the rarest are read. The search widens d step by step, until no better row can be left. */
#pragma once

#include "components/common/fuzzy/similarity.h"
#include "data/columns/pieces.h"
#include "data/hash/byte_heap.h"
#include "data/hash/packed_rows.h"
#include "plan/component.h"

struct fuzzy_plan {
    struct fuzzy_columns own, indexed; /* of the first input, and of the one that is indexed */
    size_t input;                      /* that one */
    struct picks stored;               /* its columns that a match brings */
    struct row_shape shape;
    double threshold;
    uint32_t max_matches;
};

/* A shard's parts, as offsets into its bytes. */
struct fuzzy_shard {
    struct spill_extent extent;
    size_t size;
    uint64_t first_row;
    uint32_t class_count, gram_shift;
    size_t classes, signatures, entries, texts, rows, stored_starts, stored, gram_starts, postings;
};

/* Entries with the same exact columns and length. One more ends the list. */
struct fuzzy_class {
    uint64_t key;
    uint32_t first_entry;
};

/* Where its bytes and its rows begin. One more ends the list. */
struct fuzzy_entry {
    uint32_t text, rows;
};

enum { CLASS_LENGTH_BITS = 12, GRAM_PADDING = 2, MAX_GRAMS = MAX_FUZZY_LENGTH + GRAM_PADDING };

/* A class's key, less its length. */
uint64_t class_of(const struct fuzzy_text *text);
/* A hash of each trigram of the text, with two blanks at each end. There are GRAM_PADDING more than characters. */
void list_grams(struct span text, uint32_t *grams);

/* Start one with fuzzy_index_start. */
struct fuzzy_index {
    struct flow_operator *op;
    const struct fuzzy_plan *plan;
    struct fuzzy_shard *shards;
    size_t count, capacity, resident;
    struct spill_file file;
    struct pieces gathered;
    uint64_t rows;
};

struct fuzzy_index fuzzy_index_start(struct flow_operator *op, const struct fuzzy_plan *plan);
void fuzzy_index_free(struct fuzzy_index *index);

/* ---- Building, by the component's own work items, which have a shard */

struct batch_store;
/* DISPATCH_DONE means that the index is ready. Each batch that is read also goes to `copies`, unless that is NULL. */
enum dispatch fuzzy_index_dispatch(struct fuzzy_index *index, struct work *work, struct batch_store *copies);
/* The caller frees shard->extent.bytes, in the end. */
bool fuzzy_index_process(const struct fuzzy_index *index, struct work *work, struct fuzzy_shard *shard);
bool fuzzy_index_deliver(struct fuzzy_index *index, struct work *work, struct fuzzy_shard *shard);

/* ---- Searching, from many threads */

struct similar_row {
    double similarity;
    uint64_t row;
    const char *stored; /* packed */
};

struct fuzzy_result {
    struct similar_row *matches; /* the most similar first, and then the earliest */
    uint32_t count;
    uint64_t ties;     /* further rows that are as similar as the last of a full list */
    uint64_t last_row; /* that may match */
};

struct fuzzy_search {
    struct fuzzy_texts texts;
    struct fuzzy_result *results;
    struct fuzzy_pattern *pattern;
    struct byte_heap heap;

    /* For grouping, or else NULL: a bit for each row that leads a group, of which the first `known_rows` are set by
     * now. Only those match, and none after the first row that has the very same text. */
    const atomic_uchar *leaders;
    uint64_t known_rows;
};

/* For work->input. The search is all zero but for its last two members. Free it even if this fails. */
bool fuzzy_search_run(struct fuzzy_search *search, const struct fuzzy_index *index, struct work *work);
void fuzzy_search_free(struct fuzzy_search *search);
