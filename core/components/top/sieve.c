/* A row's score orders as the start of its first key does. The sieve keeps the lowest scores of each partition, as many
 * as the Top gives rows, and drops a row whose score is above them all. Letting a row pass is never wrong. So threads
 * may come in any order, and a table that has grown too large is simply emptied. */
#include "components/top/top.h"

#include "data/columns/gather.h"
#include "data/columns/key_view.h"
#include "data/hash/key_table.h"

#include <pthread.h>

enum { SIEVE_SHARDS = 8, SIEVE_CHUNK_ROWS = 256 };

/* A heap of the lowest scores, with the highest of them first. Each is turned over, so that zero is an empty place. */
struct best_scores {
    struct hash_key key;
    uint64_t heap[];
};

struct sieve_shard {
    pthread_mutex_t lock;
    struct key_table table;
    size_t rows_seen;
    bool is_useless;
    char padding[64]; /* so that neighbours share no cache line */
};

/* A batch on its way through. */
struct sifting {
    struct key_list partitions;
    struct key_view scores;
    uint8_t *passes;
    size_t row_bytes;
};

static size_t shard_allowance(const struct flow_operator *op)
{
    return operator_allowance(op) / 4 / SIEVE_SHARDS;
}

static bool open_sieve(struct flow_operator *op, struct weir_error *error)
{
    (void)error;
    size_t rows = (size_t)MIN(((const struct top_config *)op->config)->rows, INT32_MAX);
    size_t record_size = sizeof(struct best_scores) + rows * sizeof(uint64_t);
    for (struct sieve_shard *shard = op->state, *end = shard + SIEVE_SHARDS; shard < end; shard++) {
        pthread_mutex_init(&shard->lock, NULL);
        shard->table = key_table_start(op->memory, record_size);
        shard->is_useless = record_size > shard_allowance(op);
    }
    return true;
}

static inline bool offer_score(uint64_t *heap, size_t count, uint64_t score)
{
    uint64_t turned = ~score;
    if (turned <= heap[0])
        return turned == heap[0];
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * child + 1) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (heap[child] >= turned)
            break;
        heap[at] = heap[child];
    }
    heap[at] = turned;
    return true;
}

/* With the shard's lock held. A table that costs more than the rows that it has seen is given up. */
static bool sift_shard(struct flow_operator *op, struct sieve_shard *shard, const struct sifting *sifting,
                       const uint32_t *rows, uint32_t count)
{
    size_t best_count = (size_t)((const struct top_config *)op->config)->rows, record_size = shard->table.record_size;
    uint32_t numbers[SIEVE_CHUNK_ROWS], chunk = (uint32_t)MIN(SIEVE_CHUNK_ROWS, op->buffer_bytes / record_size + 1);
    for (uint32_t done = 0; done < count && !shard->is_useless; done += chunk) {
        uint32_t size = MIN(count - done, chunk);
        if (!key_table_add(&shard->table, &sifting->partitions, rows + done, size, numbers))
            return false;
        for (uint32_t i = 0; i < size; i++) {
            struct best_scores *best = (struct best_scores *)key_table_record(&shard->table, numbers[i]);
            uint32_t row = rows[done + i];
            sifting->passes[row] = offer_score(best->heap, best_count, sifting->scores.prefixes[row]);
        }
        shard->rows_seen += size;
        size_t bytes = key_table_bytes(&shard->table);
        shard->is_useless = bytes > 4 * record_size + op->buffer_bytes + 2 * shard->rows_seen * sifting->row_bytes;
        if (shard->is_useless || bytes > shard_allowance(op))
            key_table_clear(&shard->table);
    }
    return true;
}

/* With no order_by, a row's score is its place in the input. */
static bool score_rows(struct flow_operator *op, const struct work *work, struct key_view *scores)
{
    const struct key_spec *order = &((const struct top_config *)op->config)->order;
    if (order->count)
        return key_view_create(scores, op->buffers, order,
                               keys_extract(op->buffers, &(struct key_spec){order->parts, 1}, work->input));
    scores->prefixes = weir_alloc(op->buffers, work->input->rows * sizeof *scores->prefixes);
    for (uint32_t row = 0; scores->prefixes && row < work->input->rows; row++)
        scores->prefixes[row] = work->first_row + row;
    return scores->prefixes != NULL;
}

static bool sift_shards(struct flow_operator *op, unsigned worker, const struct sifting *sifting, uint32_t *rows)
{
    uint32_t starts[SIEVE_SHARDS + 1];
    hashes_partition(sifting->partitions.hashes, sifting->partitions.count, 0, SIEVE_SHARDS - 1, starts, rows);
    bool sifted = true, is_done[SIEVE_SHARDS] = {0};
    /* Workers start far apart, and at first pass over a shard that another has. */
    for (unsigned visit = 0; sifted && visit < 2 * SIEVE_SHARDS; visit++) {
        unsigned index = (visit + worker * SIEVE_SHARDS / op->threads) % SIEVE_SHARDS;
        struct sieve_shard *shard = (struct sieve_shard *)op->state + index;
        if (is_done[index] || (visit < SIEVE_SHARDS ? pthread_mutex_trylock : pthread_mutex_lock)(&shard->lock))
            continue;
        sifted = is_done[index] =
            sift_shard(op, shard, sifting, rows + starts[index], starts[index + 1] - starts[index]);
        pthread_mutex_unlock(&shard->lock);
    }
    return sifted;
}

static bool sift(struct flow_operator *op, struct work *work)
{
    const struct batch *input = work->input;
    if (operator_output_is_read(operator_last_stage(op), REST_OUTPUT))
        return work_emit(work, 0, batch_share(op->buffers, input));
    struct sifting sifting = {.passes = weir_alloc(op->buffers, input->rows),
                              .row_bytes = batch_size(input) / input->rows};
    struct batch *keys = keys_extract(op->buffers, &((const struct top_config *)op->config)->partition, input);
    uint32_t *rows = weir_alloc(op->buffers, input->rows * sizeof *rows), count = 0;
    bool sifted = sifting.passes && keys && rows && memset(sifting.passes, true, input->rows) &&
                  key_list_create(&sifting.partitions, op->buffers, keys) && score_rows(op, work, &sifting.scores) &&
                  sift_shards(op, work->worker, &sifting, rows);
    for (uint32_t row = 0; sifted && row < input->rows; row++) {
        rows[count] = row;
        count += sifting.passes[row];
    }
    sifted = sifted && work_emit(work, 0, batch_filter(op->buffers, input, rows, count));
    key_list_free(&sifting.partitions);
    key_view_free(&sifting.scores);
    weir_free(sifting.passes);
    weir_free(rows);
    batch_free(keys);
    return sifted;
}

static void close_sieve(struct flow_operator *op)
{
    for (struct sieve_shard *shard = op->state, *end = shard + SIEVE_SHARDS; shard < end; shard++) {
        pthread_mutex_destroy(&shard->lock);
        key_table_clear(&shard->table);
    }
}

const struct component_def top_sieve = {
    .state_size = SIEVE_SHARDS * sizeof(struct sieve_shard),
    .holds_rows = true,
    .open = open_sieve,
    .process = sift,
    .close = close_sieve,
};
