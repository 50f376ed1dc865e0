/* A partition is cut into blocks as long as the frame. So a row's frame is a prefix of its own block and a suffix of
 * the block before, and costs the same however long it is. A frame of all the rows so far is the case of one block.
 *
 * Prefixes are accumulated forwards, and suffixes backwards. A long block is first gone through backwards once, to save
 * a suffix every few thousand rows; the others are worked out from those as they are needed. */
#include "components/window/frames.h"

#include "plan/operator.h"

/* Consecutive rows, and room to accumulate them. */
struct row_chain {
    char **records; /* with one more at each end */
    char **targets;
    uint32_t *rows;
};

static bool chain_create(struct row_chain *chain, struct byte_heap *heap, uint32_t count)
{
    char **records = byte_heap_alloc(heap, (2 * (size_t)count + 2) * sizeof *records);
    uint32_t *rows = byte_heap_alloc(heap, count * sizeof *rows);
    if (!records || !rows)
        return false;
    *chain = (struct row_chain){records + 1, records + count + 2, rows};
    for (uint32_t row = 0; row < count; row++)
        rows[row] = row;
    return true;
}

static inline int64_t place_in_block(const struct frames *frames, int64_t number)
{
    return number <= frames->length ? number - 1 : (number - 1) % frames->length;
}

/* Gives each row the record of itself and those before it in its block; or `backwards`, of itself and those after it.
 * `seed` stands for the block's rows beyond these. */
static char **scan(const struct frames *frames, const struct frame_step *step, char *seed, bool backwards)
{
    const struct accumulator_list *list = frames->list;
    const int64_t *numbers = step->rows->columns[frames->number_column].integers;
    uint32_t count = step->rows->rows, links = 0;
    struct row_chain chain;
    char *records = byte_heap_alloc(step->heap, count * list->record_size);
    if (!records || !chain_create(&chain, step->heap, count))
        return NULL;
    memset(records, 0, count * list->record_size);
    for (uint32_t row = 0; row < count; row++)
        chain.records[row] = records + row * list->record_size;
    if (!accumulators_apply(list, step->rows, (uint64_t)step->place, chain.rows, chain.records, count, step->heap))
        return NULL;
    chain.records[-1] = chain.records[count] = seed;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = backwards ? count - 1 - i : i;
        chain.rows[links] = row;
        chain.targets[links] = chain.records[row];
        links += backwards ? !i || place_in_block(frames, numbers[row + 1]) : place_in_block(frames, numbers[row]) > 0;
    }
    return accumulators_combine(list, chain.records + (backwards ? 1 : -1), chain.rows, chain.targets, links,
                                step->heap)
               ? chain.records
               : NULL;
}

/* Replaces it with a copy of the record, or with an empty one for NULL. */
static bool save_record(const struct frames *frames, struct saved_record *saved, char *record, int64_t place)
{
    byte_heap_clear(&saved->heap);
    *saved = (struct saved_record){.heap.memory = frames->tape->store.op->memory, .place = place};
    if (!(saved->record = byte_heap_alloc(&saved->heap, frames->list->record_size)))
        return false;
    memset(saved->record, 0, frames->list->record_size);
    return !record || accumulators_combine(frames->list, &record, &(uint32_t){0}, &saved->record, 1, &saved->heap);
}

static bool push_suffix(struct frames *frames, char *record, int64_t place)
{
    if (!WEIR_RESERVE(frames->tape->store.op->memory, frames->suffixes, frames->suffix_capacity,
                      frames->suffix_count + 1))
        return false;
    frames->suffixes[frames->suffix_count] = (struct saved_record){0};
    return save_record(frames, &frames->suffixes[frames->suffix_count++], record, place);
}

/* The suffixes of the rows from `first` up to the one at the top of the stack. */
static char **read_suffixes(const struct frames *frames, struct frame_step step, int64_t first)
{
    const struct saved_record *top = &frames->suffixes[frames->suffix_count - 1];
    struct batch *rows = tape_read(frames->tape, first, top->place, NULL, 0, step.error);
    step.rows = rows;
    step.place = first;
    char **records = rows ? scan(frames, &step, top->record, true) : NULL;
    batch_free(rows);
    return records;
}

/* Brings to the top of the stack the suffix from `place` to the end of its block. */
static bool seek_suffix(struct frames *frames, struct frame_step step, int64_t place, int64_t block_end)
{
    while (frames->suffix_count && frames->suffixes[frames->suffix_count - 1].place < place)
        byte_heap_clear(&frames->suffixes[--frames->suffix_count].heap);
    bool found = frames->suffix_count || push_suffix(frames, NULL, block_end);
    struct byte_heap heap = {.memory = step.heap->memory};
    step.heap = &heap;
    while (found && frames->suffixes[frames->suffix_count - 1].place > place) {
        int64_t first = MAX(place, frames->suffixes[frames->suffix_count - 1].place - step.max_rows);
        char **records = read_suffixes(frames, step, first);
        found = records && push_suffix(frames, records[0], first);
        byte_heap_clear(&heap);
    }
    return found;
}

/* Adds to each row's prefix the part of its frame that lies in the block before. */
static bool add_suffixes(struct frames *frames, const struct frame_step *step, char *const *prefixes)
{
    const int64_t *numbers = step->rows->columns[frames->number_column].integers;
    uint32_t count = 0, first = 0, last = 0;
    struct row_chain chain;
    if (!chain_create(&chain, step->heap, step->rows->rows))
        return false;
    for (uint32_t row = 0; row < step->rows->rows; row++) {
        if (numbers[row] <= frames->length || numbers[row] % frames->length == 0)
            continue;
        first = count ? first : row;
        last = row;
        chain.rows[count] = row - first;
        chain.targets[count++] = prefixes[row];
    }
    if (!count)
        return true;
    int64_t start = step->place - frames->length + 1; /* of the first row's frame */
    if (!seek_suffix(frames, *step, start + last + 1, step->place + last - place_in_block(frames, numbers[last])))
        return false;
    char **suffixes = read_suffixes(frames, *step, start + first);
    return suffixes && accumulators_combine(frames->list, suffixes, chain.rows, chain.targets, count, step->heap);
}

char **frames_advance(struct frames *frames, const struct frame_step *step)
{
    char **records = scan(frames, step, frames->last.record, false);
    bool done = records && save_record(frames, &frames->last, records[step->rows->rows - 1], 0) &&
                (frames->length == FRAME_SO_FAR || add_suffixes(frames, step, records));
    return done ? records : NULL;
}

void frames_free(struct frames *frames)
{
    byte_heap_clear(&frames->last.heap);
    WEIR_EACH (suffix, frames->suffixes, frames->suffix_count)
        byte_heap_clear(&suffix->heap);
    weir_free(frames->suffixes);
}
