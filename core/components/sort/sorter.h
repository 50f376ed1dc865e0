/* A Sort at work. It packs its input into slabs, and gets them in order by passes:
 *
 *   READING   each work item packs a batch. At the allowance, a pass takes some slabs to a sorted run on disk.
 *
 * A pass takes slabs, runs or both, and gives either a run or the output. Its stages are each many work items:
 *
 *   ORDERING      only if it has both: each slab is sorted, so that it can be cut as a run's block is
 *   LOADING       each run gets its next blocks; the lowest of their last rows is the frontier: none on disk is below
 *   PARTITIONING  the rows up to the frontier are grouped into buckets, by splitters that are chosen from samples
 *   DRAINING      each bucket is sorted, and written
 *
 * Then comes another round from LOADING, until nothing is left on disk. So input that fits is a single round with no
 * runs, and a merge is the same sort over a moving window. Neither has a serial part but choosing the splitters.
 *
 * When the input has ended, as much stays in memory as leaves room for two blocks of each run. If the runs are too
 * many even for that, passes first merge some of them. */
#pragma once

#include "components/sort/packing.h"
#include "components/sort/partitioner.h"
#include "components/sort/sorted_run.h"
#include "plan/operator.h"

struct sort_config {
    struct key_spec spec;
    bool unique;
};

enum sort_stage { READING, ORDERING, LOADING, PARTITIONING, DRAINING, SORTED };

struct sort_pass {
    struct slab *slabs;
    size_t run_count; /* it takes the sorter's first runs */
    bool to_disk;
    struct sorted_run written;
    struct slab *spares; /* used blocks, for the next ones: fresh memory costs more than the reading */
    size_t run_quota;    /* the bytes of each run that a round loads */

    char *previous_frontier, *frontier; /* the keys of the rounds' last rows; NULL for none */
    struct partitioner partitioner;
    struct slab *next_slab; /* what the stage takes next: in ORDERING, */
    size_t next_index;      /* and in the others */
};

struct sorter {
    struct packed_layout layout;
    size_t slab_bytes, bucket_bytes, block_bytes;
    enum sort_stage stage;

    bool input_ended;
    uint64_t rows_read, bytes_read;
    char *last_key;
    struct slab **filling; /* a list for each worker */
    struct slab *slabs;
    struct spill *spill;
    struct sorted_run *runs;
    size_t run_count, run_capacity;

    struct sort_pass pass;
};

struct sort_work {
    enum sort_stage stage;
    size_t index; /* of the run, slice or bucket */
    struct packing packing;
    struct slab *slab; /* borrowed in ORDERING; owned in LOADING */
    struct run_block block;
    size_t rows_gone; /* to the output, or as repeats */
    struct sorted_run written;
};

static inline size_t sample_stride(const struct sorter *sorter)
{
    return sorter->bucket_bytes / SAMPLES_PER_BUCKET;
}

bool sorter_open(struct flow_operator *op, struct weir_error *error);
enum dispatch sorter_dispatch(struct flow_operator *op, struct work *work);
bool sorter_process(struct flow_operator *op, struct work *work);
bool sorter_deliver(struct flow_operator *op, struct work *work);
void sorter_release(struct flow_operator *op, struct work *work);
void sorter_close(struct flow_operator *op);

struct translation;
void sort_to_sql(struct translation *translation);
