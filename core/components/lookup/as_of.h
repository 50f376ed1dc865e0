/* The as-of Lookup. A key's reference rows are its versions, and each input row takes the one that fits its value.
 *
 * The reference gives all the versions of a key, as for `duplicates: all`, and a few are simply looked through. Many
 * are sorted into a timeline when the key is first met, and the reference is not asked for that key again. */
#pragma once

#include "components/common/reference/reference.h"
#include "data/values/timestamptz.h"

enum as_of_direction { AS_OF_BEFORE, AS_OF_AFTER, AS_OF_NEAREST };

/* A number, date or time, in the unit that all the compared columns share. A float is its rank. */
typedef int128 moment;
#define LAST_MOMENT ((moment)(~(uint128)0 >> 1))
#define NO_MOMENT (-LAST_MOMENT)

struct moment_column {
    size_t column;
    struct weir_type type;
    enum storage storage;
    int128 factor; /* to the shared unit; 0 if that is a float */
};

struct as_of {
    struct moment_column value;        /* of the input */
    struct moment_column since, until; /* among the stored columns */
    const struct row_shape *shape;
    size_t row_size, since_offset; /* where every packed row has the same; or else 0 */
    bool has_until, has_within;
    enum as_of_direction direction;
    moment within;
};

/* From a value as it is stored. NaN is NO_MOMENT, as NULL is. */
moment moment_of(const struct moment_column *column, const void *stored);

struct version {
    moment since; /* NO_MOMENT if it never holds */
    moment until;
    struct span row;
};

struct version version_at(const struct as_of *as_of, const char *row);

/* A key's versions in order, cut into blocks. Those that begin together are in one block, in the order they came;
 * only they go on past its first piece. */
struct timeline {
    pthread_mutex_t lock; /* held while it is built */
    atomic_bool is_built;
    struct timeline_block {
        moment first;
        struct piece piece;
    } * blocks;
    size_t count, capacity;
    struct byte_heap heap;
};

/* For many threads at once. */
struct timelines {
    struct flow_operator *op;
    const struct lookup_config *config;
    pthread_mutex_t lock;
    struct key_table table; /* under the lock */
    struct spill_file file;
    shared_count disk_overhead; /* the memory that those on disk take */
};

void timelines_start(struct timelines *timelines, struct flow_operator *op);
void timelines_free(struct timelines *timelines);
/* As a reference_filter: leaves out the keys that have a timeline. */
void timelines_skip(void *context, const struct key_list *keys, bool *is_known);
/* For each of the matches' keys, its timeline or NULL. Builds those that are due. */
bool timelines_find(struct timelines *timelines, const struct matches *matches, const struct timeline **found,
                    struct weir_error *error);

/* Gives each row of the inputs a key of its own in the matches, with only the versions that fit it. */
bool as_of_choose(struct timelines *timelines, struct batch *const *inputs, uint32_t input_count, uint32_t rows,
                  struct matches *matches, struct weir_error *error);
