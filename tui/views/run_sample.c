#include "views/run_sample.h"

#include <string.h>

#define RATE_SECONDS 1.0
#define BACKED_UP_BUFFERS 24

struct run_sample sample_latest(const struct weir_recording *recording)
{
    return (struct run_sample){.recording = recording, .index = recording ? recording->sample_count - 1 : 0};
}

const struct weir_snapshot *sample_gauges(struct run_sample sample)
{
    return sample.recording ? sample.recording->samples[sample.index] : NULL;
}

bool sample_is_live(struct run_sample sample)
{
    return sample.recording &&
           (sample.recording->summary.outcome == WEIR_RUNNING || sample.index + 1 < sample.recording->sample_count);
}

size_t sample_find_component(struct run_sample sample, const char *name, size_t likely)
{
    const struct weir_snapshot *gauges = sample_gauges(sample);
    for (size_t i = 0; gauges && name && i < gauges->component_count; i++) {
        size_t index = (likely + i) % gauges->component_count;
        if (strcmp(gauges->components[index].name, name) == 0)
            return index;
    }
    return NO_GAUGE;
}

size_t sample_find_wire(struct run_sample sample, const struct weir_component *reader, size_t input, size_t likely)
{
    size_t to = sample_find_component(sample, reader->name, reader->index);
    const char *from = reader->inputs[input].from->name;
    const struct weir_snapshot *gauges = sample_gauges(sample);
    for (size_t i = 0; gauges && i < gauges->wire_count; i++) {
        size_t index = (likely + i) % gauges->wire_count;
        const struct weir_wire_gauge *wire = &gauges->wires[index];
        if (wire->to == to && wire->input == input && strcmp(gauges->components[wire->from].name, from) == 0)
            return index;
    }
    return NO_GAUGE;
}

static uint64_t rows_at(const struct weir_snapshot *gauges, size_t wire)
{
    return wire == NO_GAUGE ? weir_snapshot_totals(gauges).rows_read : gauges->wires[wire].rows;
}

uint64_t sample_rate(struct run_sample sample, size_t wire)
{
    const struct weir_snapshot *now = sample_gauges(sample), *origin = NULL; /* NULL is the start of the run */
    for (size_t i = sample.index; !origin && i-- > 0;)
        if (now->seconds - sample.recording->samples[i]->seconds >= RATE_SECONDS)
            origin = sample.recording->samples[i];
    uint64_t rows = rows_at(now, wire), origin_rows = origin ? rows_at(origin, wire) : 0;
    double seconds = now->seconds - (origin ? origin->seconds : 0);
    return seconds >= 0.001 && rows > origin_rows ? (uint64_t)((double)(rows - origin_rows) / seconds) : 0;
}

bool wire_is_backed_up(const struct weir_wire_gauge *wire)
{
    return wire->queued_buffers > BACKED_UP_BUFFERS || wire->spilled_rows;
}

/* `component`, or `component.output` if another of its outputs is wired too. */
static struct weir_label wire_source_label(const struct weir_snapshot *gauges, size_t wire)
{
    const struct weir_wire_gauge *own = &gauges->wires[wire];
    const char *name = gauges->components[own->from].name;
    for (size_t i = 0; i < gauges->wire_count; i++)
        if (gauges->wires[i].from == own->from && strcmp(gauges->wires[i].output, own->output) != 0)
            return weir_label_format("%s.%s", name, own->output);
    return weir_label_format("%s", name);
}

static size_t wire_awaited(const struct weir_snapshot *gauges, size_t component)
{
    const struct weir_component_gauge *gauge = &gauges->components[component];
    return gauge->activity == WEIR_STARVED && gauge->waits_on < gauges->wire_count ? gauge->waits_on : NO_GAUGE;
}

struct wait_chain sample_wait_chain(struct run_sample sample)
{
    const struct weir_snapshot *gauges = sample_gauges(sample);
    struct wait_chain chain = {.holder = NO_GAUGE};
    uint64_t max_rows = 0;
    for (size_t i = 0; gauges && i < gauges->wire_count; i++) {
        const struct weir_wire_gauge *wire = &gauges->wires[i];
        size_t awaited = wire_awaited(gauges, wire->to);
        if (wire_is_backed_up(wire) && awaited != NO_GAUGE && awaited != i && wire->queued_rows > max_rows) {
            max_rows = wire->queued_rows;
            chain.holder = wire->to;
        }
    }
    size_t wire = chain.holder == NO_GAUGE ? NO_GAUGE : wire_awaited(gauges, chain.holder);
    while (wire != NO_GAUGE && chain.wire_count < WEIR_COUNT(chain.wires)) {
        const struct weir_wire_gauge *link = &gauges->wires[wire];
        chain.wires[chain.wire_count++] = wire;
        /* The chain ends where rows stop: in a buffer that is not full, or in a component that keeps them. */
        const struct weir_component_gauge *sender = &gauges->components[link->from];
        wire = link->partial_rows || sender->rows_in > link->rows ? NO_GAUGE : wire_awaited(gauges, link->from);
    }
    return chain;
}

void wait_chain_describe(struct weir_text *text, struct run_sample sample, const struct wait_chain *chain)
{
    if (!chain->wire_count)
        return;
    const struct weir_snapshot *gauges = sample_gauges(sample);
    const struct weir_component_gauge *holder = &gauges->components[chain->holder];
    weir_text_format(text, "%s holds %s rows", holder->name, weir_short_count_label(holder->held_rows).text);
    for (size_t i = 0; i < chain->wire_count; i++)
        weir_text_format(text, ", %s for %s", i ? "which waits" : "waiting",
                         wire_source_label(gauges, chain->wires[i]).text);
    const struct weir_wire_gauge *last = &gauges->wires[chain->wires[chain->wire_count - 1]];
    if (last->partial_rows)
        weir_text_format(text, ", whose buffer has %s of %s rows", weir_count_label(last->partial_rows).text,
                         weir_count_label(last->buffer_rows).text);
    else if (!last->rows)
        weir_text_add(text, ", which has sent nothing yet");
    weir_text_add(text, ".");
}

struct weir_label activity_label(const struct weir_snapshot *gauges, size_t component)
{
    const struct weir_component_gauge *gauge = &gauges->components[component];
    if (gauge->activity == WEIR_WORKING || gauge->activity == WEIR_FINISHED)
        return weir_label_format("%s", gauge->activity == WEIR_WORKING ? "working" : "finished");
    if (gauge->waits_on >= gauges->wire_count)
        return weir_label_format("waiting");
    if (gauge->activity == WEIR_STARVED)
        return weir_label_format("waits for %s", wire_source_label(gauges, gauge->waits_on).text);
    return weir_label_format("held back by %s", gauges->components[gauges->wires[gauge->waits_on].to].name);
}

uint64_t gauge_rows(const struct weir_component_gauge *gauge)
{
    const struct weir_component_type *type = weir_component_type_find(gauge->type);
    return type && type->group == WEIR_DESTINATION ? gauge->rows_in : gauge->rows_out;
}

const struct weir_task_gauge *sample_task(struct run_sample sample, const struct weir_component *task)
{
    const struct weir_job_snapshot *job = sample.job ? sample.job->job : NULL;
    for (size_t i = 0; job && i < job->task_count; i++) {
        const struct weir_task_gauge *gauge = &job->tasks[(task->index + i) % job->task_count];
        if (strcmp(gauge->name, task->name) == 0 && strcmp(gauge->job, job->job) == 0)
            return gauge;
    }
    return NULL;
}
