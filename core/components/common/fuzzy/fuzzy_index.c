#include "components/common/fuzzy/fuzzy_index.h"

#include "base/counting_sort.h"
#include "data/hash/key_table.h"
#include "data/values/spans.h"
#include "exec/batch_store.h"

#include <stdlib.h>

/* What building takes, for each row and for each byte of one. */
enum { WORK_PER_ROW = 200, WORK_PER_BYTE = 8 };
enum { MAX_SHARD_ROWS = 1 << 18, MAX_GRAM_BITS = 18 };

#define MIN_SHARD_WORK (256 * KILOBYTE)
#define MAX_SHARD_WORK (512 * MEGABYTE)

uint64_t class_of(const struct fuzzy_text *text)
{
    struct hash_key key = {.bytes = text->exact.bytes, .tail = KEY_IS_LONG | text->exact.length};
    return hash_key_hash(&key) << CLASS_LENGTH_BITS;
}

void list_grams(struct span text, uint32_t *grams)
{
    enum { CHARACTER_BITS = 21 };
    uint64_t window = 0;
    for (size_t blanks = 0; blanks < GRAM_PADDING;) {
        int32_t character = 0;
        if (text.length)
            text = span_after(text, first_character(text, &character));
        else
            blanks++;
        window = (window << CHARACTER_BITS | (uint64_t)character) & INT64_MAX;
        *grams++ = (uint32_t)((window ^ window >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    }
}

struct fuzzy_index fuzzy_index_start(struct flow_operator *op, const struct fuzzy_plan *plan)
{
    return (struct fuzzy_index){
        .op = op, .plan = plan, .file = spill_file_start(operator_spill_target(op)), .gathered.memory = op->buffers};
}

void fuzzy_index_free(struct fuzzy_index *index)
{
    WEIR_EACH (shard, index->shards, index->count)
        weir_free(shard->extent.bytes);
    weir_free(index->shards);
    spill_file_clear(&index->file);
    pieces_free(&index->gathered);
}

enum dispatch fuzzy_index_dispatch(struct fuzzy_index *index, struct work *work, struct batch_store *copies)
{
    struct flow_operator *op = index->op;
    struct pieces *gathered = &index->gathered;
    size_t room = MIN(MAX(operator_allowance(op) / 2 / op->threads, MIN_SHARD_WORK), MAX_SHARD_WORK);
    if (operator_work_under_way(op) >= op->threads)
        return DISPATCH_WAIT;
    while (gathered->rows < MAX_SHARD_ROWS && gathered->rows * WORK_PER_ROW + gathered->bytes * WORK_PER_BYTE < room) {
        struct batch *batch;
        enum dispatch arrival = operator_take(op, work, index->plan->input, &batch);
        if (arrival == DISPATCH_DONE && gathered->rows)
            break;
        if (arrival != DISPATCH_WORK)
            return operator_barrier(op, arrival);
        if (!batch->rows)
            batch_free(batch);
        else if (!pieces_add(gathered, batch) ||
                 (copies &&
                  !batch_store_add(copies, batch_share(op->buffers, gathered->ranges[gathered->count - 1].batch),
                                   &work->error)))
            return DISPATCH_FAILED;
    }
    work->first_row = index->rows;
    index->rows += gathered->rows;
    work->input = pieces_join(gathered);
    pieces_free(gathered);
    return work->input ? DISPATCH_WORK : DISPATCH_FAILED;
}

struct distinct_text {
    uint64_t class;
    uint32_t first_row, row_count;
};

static int compare_distinct(const void *left, const void *right)
{
    const struct distinct_text *one = left, *other = right;
    return one->class != other->class ? COMPARE(one->class, other->class) : COMPARE(one->first_row, other->first_row);
}

struct shard_draft {
    struct fuzzy_texts texts;
    struct column stored;
    uint32_t *numbers; /* of each row's text */
    struct distinct_text *distinct;
    uint32_t rows, count;
};

static bool list_distinct(struct shard_draft *draft, struct weir_memory *memory)
{
    struct batch *bytes = batch_create(memory, 1, draft->rows);
    struct key_table table = key_table_start(memory, sizeof(struct hash_key));
    struct key_list keys = {0};
    if (bytes)
        bytes->columns[0] = column_share(&draft->texts.bytes);
    bool ok = bytes && (draft->numbers = weir_alloc(memory, draft->rows * sizeof *draft->numbers)) &&
              key_list_create(&keys, memory, bytes) && key_table_reserve(&table, draft->rows) &&
              key_table_add(&table, &keys, NULL, draft->rows, draft->numbers) &&
              (draft->distinct = weir_alloc(memory, table.count * sizeof *draft->distinct));
    for (uint32_t row = 0; ok && row < draft->rows; row++) {
        const struct fuzzy_text *text = &draft->texts.items[row];
        if (draft->numbers[row] == draft->count)
            draft->distinct[draft->count++] = (struct distinct_text){class_of(text) | text->length, row, 0};
        draft->distinct[draft->numbers[row]].row_count++;
    }
    key_table_clear(&table);
    key_list_free(&keys);
    batch_free(bytes);
    if (ok)
        qsort(draft->distinct, draft->count, sizeof *draft->distinct, compare_distinct);
    return ok;
}

static size_t add_part(struct fuzzy_shard *shard, size_t count, size_t item_size)
{
    size_t offset = shard->size;
    shard->size += (count * item_size + 7) & ~(size_t)7;
    return offset;
}

static void lay_out(struct fuzzy_shard *shard, const struct shard_draft *draft)
{
    size_t text_size = 0, grams = 0;
    for (uint32_t i = 0; i < draft->count; i++) {
        const struct fuzzy_text *text = &draft->texts.items[draft->distinct[i].first_row];
        shard->class_count += !i || draft->distinct[i].class != draft->distinct[i - 1].class;
        text_size += text->exact.length + text->text.length;
        grams += text->length + GRAM_PADDING;
    }
    unsigned bits = 1;
    while (bits < MAX_GRAM_BITS && grams >> bits > 4)
        bits++;
    shard->gram_shift = 32 - bits;
    shard->classes = add_part(shard, shard->class_count + 1, sizeof(struct fuzzy_class));
    shard->signatures = add_part(shard, draft->count, sizeof(uint64_t));
    shard->entries = add_part(shard, draft->count + 1, sizeof(struct fuzzy_entry));
    shard->texts = add_part(shard, text_size, 1);
    shard->rows = add_part(shard, draft->rows, sizeof(uint32_t));
    shard->stored_starts = add_part(shard, draft->rows + 1, sizeof(uint32_t));
    shard->stored = add_part(shard, column_byte_count(&draft->stored), 1);
    shard->gram_starts = add_part(shard, ((size_t)1 << bits) + 1, sizeof(uint32_t));
    shard->postings = add_part(shard, grams, sizeof(uint32_t));
}

static void write_entries(const struct fuzzy_shard *shard, struct shard_draft *draft)
{
    char *bytes = shard->extent.bytes;
    struct fuzzy_class *class = (struct fuzzy_class *)(bytes + shard->classes);
    struct fuzzy_entry *entries = (struct fuzzy_entry *)(bytes + shard->entries), next = {0};
    for (uint32_t i = 0; i < draft->count; i++) {
        const struct distinct_text *distinct = &draft->distinct[i];
        struct span text = column_span(&draft->texts.bytes, distinct->first_row);
        if (!i || distinct->class != distinct[-1].class)
            *(class ++) = (struct fuzzy_class){distinct->class, i};
        ((uint64_t *)(bytes + shard->signatures))[i] = draft->texts.items[distinct->first_row].signature;
        memcpy(bytes + shard->texts + next.text, text.bytes, text.length);
        entries[i] = next;
        next = (struct fuzzy_entry){next.text + (uint32_t)text.length, next.rows + distinct->row_count};
    }
    *class = (struct fuzzy_class){UINT64_MAX, draft->count};
    entries[draft->count] = next;
    /* For now, stored_starts has where the next row of each text goes. */
    uint32_t *cursors = (uint32_t *)(bytes + shard->stored_starts), *rows = (uint32_t *)(bytes + shard->rows);
    for (uint32_t i = 0; i < draft->count; i++)
        cursors[draft->numbers[draft->distinct[i].first_row]] = entries[i].rows;
    for (uint32_t row = 0; row < draft->rows; row++)
        rows[cursors[draft->numbers[row]]++] = row;
    memcpy(cursors, draft->stored.offsets, (draft->rows + 1) * sizeof *cursors);
    memcpy(bytes + shard->stored, draft->stored.bytes, column_byte_count(&draft->stored));
}

static void write_postings(const struct fuzzy_shard *shard, const struct shard_draft *draft)
{
    char *bytes = shard->extent.bytes;
    const struct fuzzy_entry *entries = (const struct fuzzy_entry *)(bytes + shard->entries);
    size_t buckets = (size_t)1 << (32 - shard->gram_shift);
    uint32_t *cursors = (uint32_t *)memset(bytes + shard->gram_starts, 0, (buckets + 1) * sizeof *cursors) + 1;
    uint32_t *postings = (uint32_t *)(bytes + shard->postings), grams[MAX_GRAMS];
    for (int is_placing = 0; is_placing <= 1; is_placing++) {
        for (uint32_t i = 0; i < draft->count; i++) {
            size_t size = draft->texts.items[draft->distinct[i].first_row].text.length;
            uint32_t length = draft->distinct[i].class % (1U << CLASS_LENGTH_BITS);
            list_grams((struct span){bytes + shard->texts + entries[i + 1].text - size, size}, grams);
            for (uint32_t gram = 0; gram < length + GRAM_PADDING; gram++) {
                uint32_t place = cursors[grams[gram] >> shard->gram_shift]++;
                if (is_placing)
                    postings[place] = i;
            }
        }
        if (!is_placing)
            counts_to_starts(cursors, buckets);
    }
}

bool fuzzy_index_process(const struct fuzzy_index *index, struct work *work, struct fuzzy_shard *shard)
{
    const struct fuzzy_plan *plan = index->plan;
    struct weir_memory *memory = index->op->buffers;
    struct shard_draft draft = {.rows = work->input->rows};
    struct batch *stored = batch_project(memory, work->input, plan->stored.columns, plan->stored.count);
    bool ok = stored && batch_pack_rows(&draft.stored, memory, stored) &&
              fuzzy_texts_create(&draft.texts, memory, &plan->indexed, work->input, work->first_row, &work->error) &&
              list_distinct(&draft, memory);
    if (ok) {
        shard->first_row = work->first_row;
        lay_out(shard, &draft);
        ok = (shard->extent.bytes = weir_alloc(index->op->memory, shard->size)) != NULL;
    }
    if (ok) {
        write_entries(shard, &draft);
        write_postings(shard, &draft);
    } else if (plan->input && work->error.message[0]) {
        weir_fail_within(&work->error, "in the reference");
    }
    weir_free(draft.distinct);
    weir_free(draft.numbers);
    fuzzy_texts_free(&draft.texts);
    column_release(&draft.stored);
    batch_free(stored);
    return ok;
}

bool fuzzy_index_deliver(struct fuzzy_index *index, struct work *work, struct fuzzy_shard *shard)
{
    if (!WEIR_RESERVE(index->op->memory, index->shards, index->capacity, index->count + 1))
        return false;
    struct fuzzy_shard *kept = &index->shards[index->count++];
    *kept = *shard;
    operator_count(index->op, WEIR_REFERENCE_ROWS, work->input->rows);
    if (index->resident + shard->size > operator_allowance(index->op) / 2) {
        kept->extent.bytes = NULL;
        return spill_file_append(&index->file, shard->extent.bytes, shard->size, &kept->extent, &work->error);
    }
    index->resident += shard->size;
    shard->extent.bytes = NULL;
    return true;
}
