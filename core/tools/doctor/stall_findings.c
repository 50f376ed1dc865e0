/* A component with several inputs holds the rows of one while it waits for another. */
#include "tools/doctor/examination.h"

#include <inttypes.h>

/* Backpressure alone queues fewer than this. */
enum { MIN_STALLED_BUFFERS = 10 };

/* What a value is taken to need where no real rows were seen. */
enum { ASSUMED_TEXT_BYTES = 50, ASSUMED_VALUE_BYTES = 8 };

struct input_stall {
    const struct weir_component *holder;
    size_t thick, thin; /* its inputs: the one where rows queue, and the one that it waits for */
    uint64_t rows;
    const struct weir_component *fork;       /* where the two branches diverge, or NULL */
    const struct weir_component *parting;    /* the first component of the thin branch; the holder if it has none */
    const struct weir_component *blocker;    /* on the thin branch, or NULL */
    const struct weir_wire_gauge *thin_wire; /* where that branch begins */
};

static bool only_passes_rows_on(const struct weir_component *component)
{
    return component->input_count == 1 && component->blocking == WEIR_STREAMING && reader_count(component) == 1;
}

struct queued_amount {
    uint64_t rows, bytes;
};

/* Rows that wait for an input back up along its branch, on every wire that had to grow. */
static struct queued_amount queued_for(const struct run_evidence *evidence, const struct weir_component *holder,
                                       size_t input)
{
    struct queued_amount queued = {0};
    uint64_t all_rows = wire_in(evidence, holder, input)->rows;
    for (const struct weir_component *reader = holder; reader; input = 0) {
        const struct weir_wire_gauge *wire = wire_in(evidence, reader, input);
        if (wire->stalls) {
            queued.rows += wire->peak_queued_rows;
            queued.bytes += gauge_in(evidence, reader)->peak_bytes + gauge_in(evidence, reader)->spilled_bytes;
            all_rows = MAX(all_rows, wire->rows);
        }
        reader = only_passes_rows_on(reader->inputs[input].from) ? reader->inputs[input].from : NULL;
    }
    queued.rows = MIN(queued.rows, all_rows);
    return queued;
}

static bool find_inputs(const struct examination *exam, struct input_stall *stall)
{
    for (size_t i = 0; i < stall->holder->input_count; i++) {
        uint64_t rows = queued_for(&exam->evidence, stall->holder, i).rows;
        if (rows > stall->rows) {
            stall->thick = i;
            stall->rows = rows;
        }
    }
    stall->thin = !stall->thick;
    for (size_t i = 0; i < stall->holder->input_count; i++)
        if (i != stall->thick && wire_in(&exam->evidence, stall->holder, i)->rows <
                                     wire_in(&exam->evidence, stall->holder, stall->thin)->rows)
            stall->thin = i;
    struct settings flow = {exam->flow->node, weir_flow_properties, exam->plan};
    return stall->rows >= MIN_STALLED_BUFFERS * (uint64_t)setting_int(&flow, "buffer_rows");
}

static void trace_thin_branch(struct examination *exam, struct input_stall *stall)
{
    const bool *feeds_thick = weir_flow_upstream(exam->flow, stall->holder->inputs[stall->thick].from, exam->arena);
    if (!feeds_thick)
        return;
    stall->parting = stall->holder;
    const struct weir_component *at = stall->holder->inputs[stall->thin].from;
    for (; at && !feeds_thick[at->index]; at = at->input_count ? at->inputs[0].from : NULL) {
        stall->parting = at;
        if (exam->scheduler == WEIR_SCHEDULER_SSIS ? blocks_in_ssis(at) : at->blocking == WEIR_BLOCKING)
            stall->blocker = at;
    }
    stall->fork = at;
    stall->thin_wire = wire_in(&exam->evidence, stall->parting, stall->parting == stall->holder ? stall->thin : 0);
}

static uint64_t bytes_held(const struct examination *exam, const struct input_stall *stall)
{
    if (!exam->options->assumption_count)
        return queued_for(&exam->evidence, stall->holder, stall->thick).bytes;
    const struct weir_schema *schema = &weir_input_source(&stall->holder->inputs[stall->thick])->schema;
    uint64_t row_bytes = schema->count ? 0 : ASSUMED_TEXT_BYTES;
    for (size_t i = 0; i < schema->count; i++)
        row_bytes += schema->fields[i].type.kind == WEIR_TEXT ? ASSUMED_TEXT_BYTES : ASSUMED_VALUE_BYTES;
    return stall->rows * row_bytes;
}

static const char *describe_holding(struct examination *exam, const struct input_stall *stall)
{
    /* If the rows held are few beside those that passed, they do not grow with the input, so they are not scaled. */
    struct run_evidence evidence = exam->evidence;
    if (2 * stall->rows < wire_in(&evidence, stall->holder, stall->thick)->rows)
        evidence.scale = 1;
    return SAY("%s %s %s rows (%s) from %s while it waits for %s", stall->holder->name,
               evidence.scale > 1 ? "will hold" : "holds", projected_rows(&evidence, stall->rows).text,
               projected_bytes(&evidence, bytes_held(exam, stall)).text, stall->holder->inputs[stall->thick].written,
               stall->holder->inputs[stall->thin].written);
}

static bool reads_alike_twice(const struct examination *exam, const struct weir_component *source)
{
    return !has_role(source, ROLE_DATABASE_SCAN) ||
           (source->internal->runnable && order_of_read(exam, source->internal->facts.database_read) == READ_AS_STORED);
}

/* The input keeps its place, since a Merge gives ties to the earlier one. */
static void replace_first_input(struct trial_edit *edit, const struct weir_component *reader, const char *from)
{
    struct weir_arena *arena = edit->exam->arena;
    const char *property = reader->inputs[0].property;
    struct weir_node *list = weir_value_list(arena);
    for (size_t i = 0; i < reader->input_count; i++)
        weir_value_add_text(arena, list, NULL, i ? reader->inputs[i].written : from);
    bool is_list = weir_node_get(reader->node, property)->kind == WEIR_LIST;
    edit_set(edit, reader->name, property, is_list ? list : weir_value_text(arena, from));
}

/* A source that is read twice no longer ties the branches together. */
static void offer_second_source(struct examination *exam, const struct input_stall *stall)
{
    if (!stall->fork || stall->fork->input_count || stall->parting == stall->holder ||
        stall->parting->inputs[0].output || reads_pipe(exam, stall->fork))
        return;
    struct trial_edit edit = edit_begin(exam);
    struct weir_label copy = edit_add(&edit, stall->fork->type->name,
                                      weir_label_format("%s_again", stall->fork->name).text, stall->fork->name);
    const char *const *path = WEIR_PATH("flows", edit.flow, "components", copy.text);
    edit.sound = edit.sound && weir_edit_set(edit.project, path, stall->fork->node, &edit.error);
    replace_first_input(&edit, stall->parting, copy.text);
    offer_edit(exam,
               SAY("give %s a source of its own%s, so that %s is read twice and nothing waits", stall->parting->name,
                   exam->for_ssis ? " (in SSIS too)" : "", stall->fork->name),
               edit_finish(&edit),
               reads_alike_twice(exam, stall->fork) ? NULL : "if it gives the same rows in the same order each time");
}

static void report_stalled_diamond(struct examination *exam, const struct input_stall *stall)
{
    const char *cause = stall->blocker
                            ? SAY(": %s gives no row until it has read them all", stall->blocker->name)
                            : ", which cannot come until those have been read, as with a long run of equal keys";
    add_finding(exam, "stalled_diamond", stall->holder, "%s%s. Past the budget they wait on disk.",
                describe_holding(exam, stall), cause);
    offer_second_source(exam, stall);
    if (stall->blocker && stall->fork)
        ADVISE("write the result of %s to a file or table in an earlier flow, and read that here",
               stall->blocker->name);
    else
        ADVISE("order the rows by more keys, so that few of them tie");
    const struct weir_input *awaited = &stall->holder->inputs[stall->thin];
    if (exam->for_ssis && traits_of(stall->holder)->inputs != INPUTS_REFERENCE_FIRST && !ssis_knows_order(awaited, 1))
        ADVISE("in SSIS: put a Sort after %s, since SSIS does not know its order", awaited->written);
}

static const char *with_one_row_buffers(struct examination *exam, const struct input_stall *stall)
{
    struct trial_edit edit = edit_begin(exam);
    const struct weir_component *at = stall->holder->inputs[stall->thin].from;
    for (; at != stall->parting && stall->parting != stall->holder; at = at->inputs[0].from)
        edit_set_text(&edit, at->name, "max_buffer_rows", "1");
    edit_set_text(&edit, stall->parting->name, "max_buffer_rows", "1");
    return edit_finish(&edit);
}

/* What the holder would still hold if the thin branch's buffers had that many rows. Only a trial can tell whether those
 * rows come late. */
static uint64_t rows_left_after(struct examination *exam, const struct input_stall *stall, const char *project_text,
                                uint64_t buffer_rows)
{
    if (!exam->may_try || !project_text)
        return MIN(stall->rows,
                   buffer_rows * stall->rows / (1 + MIN(stall->thin_wire->rows, stall->thin_wire->buffer_rows)));
    struct run_evidence after = run_trial(exam, project_text);
    uint64_t waiting = queued_for(&after, stall->holder, stall->thick).rows;
    uint64_t rows = 2 * waiting > wire_in(&after, stall->holder, stall->thick)->rows ? stall->rows : waiting;
    weir_snapshot_free(after.owned);
    return rows;
}

/* The holder waits while a buffer of the thin branch fills, so one a tenth as large should hold up a tenth as many. */
static void weigh_smaller_buffers(struct examination *exam, const struct input_stall *stall)
{
    enum { SHARE = 10 };
    uint64_t rows = MAX(MIN(stall->thin_wire->buffer_rows, stall->thin_wire->rows) / SHARE, 1);
    struct trial_edit edit = edit_begin(exam);
    edit_set_text(&edit, NULL, "buffer_rows", SAY("%" PRIu64, rows));
    const char *smaller = edit_finish(&edit);
    uint64_t left = rows_left_after(exam, stall, smaller, rows);
    ADVISE("in SSIS: lowering DefaultBufferMaxRows (buffer_rows here) is %s. At %s, %s %s %s rows, and every path "
           "would be slower",
           left < stall->rows ? "only half a cure" : "no cure", weir_count_label(rows).text, stall->holder->name,
           exam->may_try && smaller ? "in a trial still held" : "would still hold about",
           weir_short_count_label(left).text);
}

/* What works in SSIS comes first. */
static void report_starved(struct examination *exam, const struct input_stall *stall)
{
    const char *holding = describe_holding(exam, stall), *small_buffers = with_one_row_buffers(exam, stall);
    bool helps = small_buffers && 2 * rows_left_after(exam, stall, small_buffers, 1) < stall->rows;
    const struct weir_wire_gauge *thin = stall->thin_wire;
    add_finding(exam, "starved_merge", stall->holder,
                "%s. That branch has had %s rows, and under SSIS's rules a buffer moves only when it has %s.%s",
                holding, weir_count_label(thin->rows).text, weir_count_label(thin->buffer_rows).text,
                helps ? ""
                      : " Its rows come late or far apart, so smaller buffers do not help, nor does a lower "
                        "DefaultBufferMaxRows.");
    if (!offer_dropping_merge(exam, stall->holder))
        ADVISE("in SSIS: write each branch to a Raw File or table, and bring them together in a second data flow");
    if (helps)
        weigh_smaller_buffers(exam, stall);
    if (helps && !exam->options->assumption_count)
        add_fix(exam, SAY("set max_buffer_rows: 1 on %s (weir only: SSIS has no such setting)", stall->parting->name),
                small_buffers);
    ADVISE("run it under weir's own scheduler, whose watermarks need no change to the flow");
}

void find_stall(struct examination *exam, const struct weir_component *component)
{
    struct input_stall stall = {.holder = component};
    if (component->input_count < 2 || !find_inputs(exam, &stall))
        return;
    trace_thin_branch(exam, &stall);
    if (!stall.parting)
        return;
    bool is_thin = 10 * wire_in(&exam->evidence, component, stall.thin)->rows <
                   wire_in(&exam->evidence, component, stall.thick)->rows;
    if (exam->scheduler == WEIR_SCHEDULER_SSIS && !stall.blocker && is_thin &&
        traits_of(component)->inputs != INPUTS_REFERENCE_FIRST)
        report_starved(exam, &stall);
    else
        report_stalled_diamond(exam, &stall);
}
