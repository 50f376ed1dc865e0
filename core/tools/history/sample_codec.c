/* Samples are stored as a stream of LEB128 numbers and NUL-terminated names:
 *
 *   the numbers of samples, components, wires, and counters in each component
 *   each component's name and type; each wire's ends, input and output
 *   for each sample: its time and totals, each component's figures, and each wire's
 *
 * A job is stored likewise: its name, its numbers of tasks and files, each task, and each file.
 *
 * One walk over that order serves for writing and for reading. */
#include "tools/history/recording.h"

#include <string.h>

#define MICROSECONDS 1e6
#define MAX_RUN_MICROSECONDS (UINT64_C(1) << 52)

struct sample_stream {
    struct weir_text *output; /* NULL when reading */
    const uint8_t *at, *end;
    struct weir_arena *arena;
    bool is_damaged;
};

static void put_number(struct weir_text *output, uint64_t number)
{
    char bytes[10];
    size_t length = 0;
    for (; number >= 0x80; number >>= 7)
        bytes[length++] = (char)(number | 0x80);
    bytes[length++] = (char)number;
    weir_text_append(output, bytes, length);
}

static void transfer(struct sample_stream *stream, uint64_t *number)
{
    if (stream->output) {
        put_number(stream->output, *number);
        return;
    }
    *number = 0;
    for (unsigned shift = 0; shift < 64 && stream->at < stream->end; shift += 7) {
        *number |= (uint64_t)(*stream->at & 0x7f) << shift;
        if (!(*stream->at++ & 0x80))
            return;
    }
    stream->is_damaged = true;
}

/* Gives the number, which must be below `bound`. */
static uint64_t transfer_below(struct sample_stream *stream, uint64_t number, uint64_t bound)
{
    transfer(stream, &number);
    stream->is_damaged |= number >= bound;
    return number < bound ? number : 0;
}

static void transfer_seconds(struct sample_stream *stream, double *seconds)
{
    uint64_t time = transfer_below(stream, (uint64_t)(*seconds * MICROSECONDS + 0.5), MAX_RUN_MICROSECONDS);
    *seconds = (double)time / MICROSECONDS;
}

static void transfer_name(struct sample_stream *stream, const char **name)
{
    if (stream->output) {
        weir_text_append(stream->output, *name, strlen(*name) + 1);
        return;
    }
    const uint8_t *end = memchr(stream->at, 0, (size_t)(stream->end - stream->at));
    *name = end ? weir_arena_text(stream->arena, (const char *)stream->at) : NULL;
    stream->at = end ? end + 1 : stream->end;
    stream->is_damaged |= !end;
}

static void transfer_shape(struct sample_stream *stream, struct weir_snapshot *sample)
{
    for (size_t i = 0; i < sample->component_count; i++) {
        transfer_name(stream, &sample->components[i].name);
        transfer_name(stream, &sample->components[i].type);
    }
    WEIR_EACH (wire, sample->wires, sample->wire_count) {
        wire->from = transfer_below(stream, wire->from, sample->component_count);
        wire->to = transfer_below(stream, wire->to, sample->component_count);
        wire->input = transfer_below(stream, wire->input, SIZE_MAX);
        transfer_name(stream, &wire->output);
    }
}

static void transfer_component(struct sample_stream *stream, struct weir_component_gauge *gauge, size_t wire_count,
                               size_t counter_count)
{
    gauge->activity = (enum weir_activity)transfer_below(stream, gauge->activity, WEIR_FINISHED + 1);
    if (gauge->activity == WEIR_STARVED || gauge->activity == WEIR_THROTTLED)
        gauge->waits_on =
            transfer_below(stream, gauge->waits_on < wire_count ? gauge->waits_on : wire_count, wire_count + 1);
    uint64_t *const figures[] = {&gauge->rows_in, &gauge->rows_out,   &gauge->held_rows,     &gauge->peak_held_rows,
                                 &gauge->bytes,   &gauge->peak_bytes, &gauge->spilled_bytes, &gauge->busy_nanoseconds};
    for (size_t i = 0; i < WEIR_COUNT(figures); i++)
        transfer(stream, figures[i]);
    /* Counters may be added at the end of their list without a new format. */
    for (size_t i = 0; i < counter_count && !stream->is_damaged; i++)
        transfer(stream, i < WEIR_COUNTER_COUNT ? &gauge->counters[i] : &(uint64_t){0});
}

static void transfer_figures(struct sample_stream *stream, struct weir_snapshot *sample, size_t counter_count)
{
    transfer_seconds(stream, &sample->seconds);
    transfer(stream, &sample->bytes);
    transfer(stream, &sample->peak_bytes);
    transfer(stream, &sample->budget);
    for (size_t i = 0; i < sample->component_count; i++)
        transfer_component(stream, &sample->components[i], sample->wire_count, counter_count);
    WEIR_EACH (wire, sample->wires, sample->wire_count) {
        uint64_t *const figures[] = {&wire->rows,
                                     &wire->buffer_rows,
                                     &wire->queued_buffers,
                                     &wire->queued_rows,
                                     &wire->peak_queued_rows,
                                     &wire->partial_rows,
                                     &wire->spilled_rows,
                                     &wire->stalls};
        for (size_t j = 0; j < WEIR_COUNT(figures); j++)
            transfer(stream, figures[j]);
    }
}

void samples_encode(struct weir_text *bytes, const struct weir_recording *recording)
{
    struct sample_stream stream = {.output = bytes};
    struct weir_snapshot *first = recording->samples[0];
    put_number(bytes, recording->sample_count);
    put_number(bytes, first->component_count);
    put_number(bytes, first->wire_count);
    put_number(bytes, WEIR_COUNTER_COUNT);
    transfer_shape(&stream, first);
    for (size_t i = 0; i < recording->sample_count; i++)
        transfer_figures(&stream, recording->samples[i], WEIR_COUNTER_COUNT);
}

/* A sample like `model`, with copies of its gauges if it has any. */
static struct weir_snapshot *new_sample(struct weir_arena *arena, const struct weir_snapshot *model)
{
    struct weir_snapshot *sample = WEIR_ARENA_NEW(arena, struct weir_snapshot, 1);
    struct weir_component_gauge *components =
        WEIR_ARENA_NEW(arena, struct weir_component_gauge, model->component_count);
    struct weir_wire_gauge *wires = WEIR_ARENA_NEW(arena, struct weir_wire_gauge, model->wire_count);
    if (!sample || !components || !wires)
        return NULL;
    *sample = *model;
    sample->components = components;
    sample->wires = wires;
    if (model->components) {
        memcpy(components, model->components, model->component_count * sizeof *components);
        memcpy(wires, model->wires, model->wire_count * sizeof *wires);
    }
    return sample;
}

bool samples_decode(struct weir_recording *recording, const uint8_t *bytes, size_t length)
{
    enum { MIN_GAUGE_BYTES = 8 };
    if (!length)
        return false;
    struct sample_stream stream = {.at = bytes, .end = bytes + length, .arena = &recording->arena};
    size_t count = transfer_below(&stream, 0, WEIR_MAX_SAMPLES + 1);
    struct weir_snapshot sizes = {.flow = recording->summary.flow};
    sizes.component_count = transfer_below(&stream, 0, length / MIN_GAUGE_BYTES + 1);
    sizes.wire_count = transfer_below(&stream, 0, length / MIN_GAUGE_BYTES + 1);
    size_t counter_count = transfer_below(&stream, 0, UINT8_MAX);

    for (size_t i = 0; i < count && !stream.is_damaged; i++) {
        struct weir_snapshot *sample = new_sample(&recording->arena, i ? recording->samples[0] : &sizes);
        if (!sample)
            return false;
        if (!i)
            transfer_shape(&stream, sample);
        transfer_figures(&stream, sample, counter_count);
        recording->samples[recording->sample_count++] = sample;
    }
    return count && !stream.is_damaged && stream.at == stream.end && !recording->arena.exhausted;
}

/* NULL is stored as empty text. */
static void transfer_optional(struct sample_stream *stream, const char **text)
{
    const char *stored = *text ? *text : "";
    transfer_name(stream, &stored);
    *text = stored && *stored ? stored : NULL;
}

static void transfer_job(struct sample_stream *stream, struct weir_job_snapshot *job, size_t max_count)
{
    transfer_name(stream, &job->job);
    transfer(stream, &job->files_read);
    job->task_count = transfer_below(stream, job->task_count, max_count);
    job->file_count = transfer_below(stream, job->file_count, max_count);
    if (!stream->output) {
        job->tasks = WEIR_ARENA_NEW(stream->arena, struct weir_task_gauge, job->task_count);
        job->files = WEIR_ARENA_NEW(stream->arena, struct weir_file_read, job->file_count);
        if (stream->arena->exhausted)
            return;
    }
    WEIR_EACH (task, job->tasks, job->task_count) {
        transfer_name(stream, &task->job);
        transfer_name(stream, &task->name);
        transfer_name(stream, &task->type);
        transfer_optional(stream, &task->error);
        task->state = (enum weir_task_state)transfer_below(stream, task->state, WEIR_TASK_CANCELLED + 1);
        transfer_seconds(stream, &task->seconds);
        uint64_t *const figures[] = {&task->turn,     &task->turn_count, &task->runs,
                                     &task->failures, &task->rows_read,  &task->rows_written};
        for (size_t i = 0; i < WEIR_COUNT(figures); i++)
            transfer(stream, figures[i]);
    }
    WEIR_EACH (file, job->files, job->file_count) {
        transfer_name(stream, &file->path);
        transfer_optional(stream, &file->task);
    }
}

void job_encode(struct weir_text *bytes, struct weir_job_snapshot *job)
{
    transfer_job(&(struct sample_stream){.output = bytes}, job, SIZE_MAX);
}

bool job_decode(struct weir_recording *recording, const uint8_t *bytes, size_t length)
{
    struct sample_stream stream = {.at = bytes, .end = bytes + length, .arena = &recording->arena};
    recording->job = WEIR_ARENA_NEW(stream.arena, struct weir_job_snapshot, 1);
    if (recording->job)
        transfer_job(&stream, recording->job, length);
    return !stream.is_damaged && stream.at == stream.end && !recording->arena.exhausted;
}
