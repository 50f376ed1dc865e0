/* A component with several inputs holds the rows of one while it waits for another. */
#include "tools/doctor/examination.h"

/* Backpressure alone queues fewer than this. */
enum { BUFFERS_IN_A_PILE = 10 };

/* What a value is taken to need where no real rows were seen. */
enum { ASSUMED_TEXT_BYTES = 50, ASSUMED_VALUE_BYTES = 8 };

struct pile {
    const struct weir_component *holder;
    size_t thick, thin; /* its inputs: where the rows wait, and what they wait for */
    uint64_t rows;
    const struct weir_component *fork;    /* where the two branches part, or NULL */
    const struct weir_component *parting; /* the first component of the thin branch; the holder if it has none */
    const struct weir_component *blocker; /* on the thin branch, or NULL */
};

static bool only_passes_rows_on(const struct weir_component *component)
{
    return component->input_count == 1 && component->blocking == WEIR_STREAMING && reader_count(component) == 1;
}

struct backlog {
    uint64_t rows, bytes;
};

/* Rows that wait for an input back up along its branch, on every wire that had to grow. */
static struct backlog backlog_of(const struct evidence *evidence, const struct weir_component *holder, size_t input)
{
    struct backlog backlog = {0};
    uint64_t all_rows = wire_in(evidence, holder, input)->rows;
    for (const struct weir_component *reader = holder; reader; input = 0) {
        const struct weir_wire_gauge *wire = wire_in(evidence, reader, input);
        if (wire->stalls) {
            backlog.rows += wire->peak_queued_rows;
            backlog.bytes += gauge_in(evidence, reader)->peak_bytes + gauge_in(evidence, reader)->spilled_bytes;
            all_rows = MAX(all_rows, wire->rows);
        }
        reader = only_passes_rows_on(reader->inputs[input].from) ? reader->inputs[input].from : NULL;
    }
    backlog.rows = MIN(backlog.rows, all_rows);
    return backlog;
}

static bool find_inputs(const struct examination *exam, struct pile *pile)
{
    struct settings flow = {exam->flow->node, weir_flow_properties, exam->plan};
    for (size_t i = 0; i < pile->holder->input_count; i++) {
        uint64_t rows = backlog_of(&exam->evidence, pile->holder, i).rows;
        if (rows > pile->rows) {
            pile->thick = i;
            pile->rows = rows;
        }
    }
    pile->thin = !pile->thick;
    for (size_t i = 0; i < pile->holder->input_count; i++)
        if (i != pile->thick &&
            wire_in(&exam->evidence, pile->holder, i)->rows < wire_in(&exam->evidence, pile->holder, pile->thin)->rows)
            pile->thin = i;
    return pile->rows >= BUFFERS_IN_A_PILE * (uint64_t)setting_int(&flow, "buffer_rows");
}

static void trace_thin_branch(struct examination *exam, struct pile *pile)
{
    const bool *feeds_thick = weir_flow_upstream(exam->flow, pile->holder->inputs[pile->thick].from, exam->arena);
    if (!feeds_thick)
        return;
    pile->parting = pile->holder;
    const struct weir_component *at = pile->holder->inputs[pile->thin].from;
    for (; at && !feeds_thick[at->index]; at = at->input_count ? at->inputs[0].from : NULL) {
        pile->parting = at;
        if (exam->scheduler == WEIR_SCHEDULER_SSIS ? blocks_in_ssis(at) : at->blocking == WEIR_BLOCKING)
            pile->blocker = at;
    }
    pile->fork = at;
}

static uint64_t bytes_held(const struct examination *exam, const struct pile *pile)
{
    if (!exam->options->assumption_count)
        return backlog_of(&exam->evidence, pile->holder, pile->thick).bytes;
    const struct weir_schema *schema = &weir_input_source(&pile->holder->inputs[pile->thick])->schema;
    uint64_t row_bytes = schema->count ? 0 : ASSUMED_TEXT_BYTES;
    for (size_t i = 0; i < schema->count; i++)
        row_bytes += schema->fields[i].type.kind == WEIR_TEXT ? ASSUMED_TEXT_BYTES : ASSUMED_VALUE_BYTES;
    return pile->rows * row_bytes;
}

static const char *describe_holding(struct examination *exam, const struct pile *pile)
{
    /* A pile that is a small part of what has passed is not one that grows with the rest. */
    struct evidence evidence = exam->evidence;
    if (2 * pile->rows < wire_in(&evidence, pile->holder, pile->thick)->rows)
        evidence.scale = 1;
    return SAY("%s %s %s rows (%s) from %s while it waits for %s", pile->holder->name,
               evidence.scale > 1 ? "will hold" : "holds", projected_rows(&evidence, pile->rows).text,
               projected_bytes(&evidence, bytes_held(exam, pile)).text, pile->holder->inputs[pile->thick].written,
               pile->holder->inputs[pile->thin].written);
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
static void offer_second_source(struct examination *exam, const struct pile *pile)
{
    if (!pile->fork || pile->fork->input_count || pile->parting == pile->holder || pile->parting->inputs[0].output ||
        reads_pipe(exam, pile->fork))
        return;
    struct trial_edit edit = edit_begin(exam);
    struct weir_label copy =
        edit_add(&edit, pile->fork->type->name, weir_label_format("%s_again", pile->fork->name).text, pile->fork->name);
    const char *const *path = WEIR_PATH("flows", edit.flow, "components", copy.text);
    edit.sound = edit.sound && weir_edit_set(edit.project, path, pile->fork->node, &edit.error);
    replace_first_input(&edit, pile->parting, copy.text);
    offer_edit(exam,
               SAY("give %s a source of its own, so that %s is read twice and nothing waits", pile->parting->name,
                   pile->fork->name),
               edit_finish(&edit),
               reads_alike_twice(exam, pile->fork) ? NULL : "if it gives the same rows in the same order each time");
}

static void report_stalled_diamond(struct examination *exam, const struct pile *pile)
{
    const char *holding = describe_holding(exam, pile);
    add_finding(exam, "stalled_diamond", pile->holder,
                pile->blocker
                    ? SAY("%s: %s gives no row until it has read them all. Past the budget they wait on disk.", holding,
                          pile->blocker->name)
                    : SAY("%s, which cannot come until those have been read, as with a long run of equal keys. Past "
                          "the budget they wait on disk.",
                          holding));
    offer_second_source(exam, pile);
    if (pile->blocker && pile->fork)
        add_fix(exam,
                SAY("write the result of %s to a file or table in an earlier flow, and read that here",
                    pile->blocker->name),
                NULL);
    else
        add_fix(exam, "order the rows by more keys, so that few of them tie", NULL);
    const struct weir_input *awaited = &pile->holder->inputs[pile->thin];
    if (exam->for_ssis && traits_of(pile->holder)->inputs != INPUTS_REFERENCE_FIRST && !ssis_knows_order(awaited, 1))
        add_fix(exam, SAY("in SSIS: put a Sort after %s, since SSIS does not know its order", awaited->written), NULL);
}

static const char *with_one_row_buffers(struct examination *exam, const struct pile *pile)
{
    struct trial_edit edit = edit_begin(exam);
    const struct weir_component *at = pile->holder->inputs[pile->thin].from;
    for (; at != pile->parting && pile->parting != pile->holder; at = at->inputs[0].from)
        edit_set_text(&edit, at->name, "max_buffer_rows", "1");
    edit_set_text(&edit, pile->parting->name, "max_buffer_rows", "1");
    return edit_finish(&edit);
}

/* What the holder would still hold. Only a trial can tell whether the thin branch's rows come late. */
static uint64_t rows_left_after(struct examination *exam, const struct pile *pile, const char *project_text)
{
    if (!exam->may_try)
        return pile->rows /
               (1 + wire_in(&exam->evidence, pile->parting, pile->parting == pile->holder ? pile->thin : 0)->rows);
    struct evidence after = run_trial(exam, project_text);
    uint64_t waiting = backlog_of(&after, pile->holder, pile->thick).rows;
    uint64_t rows = 2 * waiting > wire_in(&after, pile->holder, pile->thick)->rows ? pile->rows : waiting;
    weir_snapshot_free(after.owned);
    return rows;
}

/* The holder waits while a buffer of the thin branch fills, so a tenth of the rows in it leaves a tenth of the pile. */
static void weigh_smaller_buffers(struct examination *exam, const struct pile *pile, const struct weir_wire_gauge *thin)
{
    enum { SHARE = 10 };
    uint64_t rows = MAX(MIN(thin->buffer_rows, (uint64_t)((double)thin->rows * exam->evidence.scale)) / SHARE, 1);
    uint64_t left = rows * wire_in(&exam->evidence, pile->holder, pile->thick)->rows / MAX(thin->rows, 1);
    add_fix(exam,
            SAY("in SSIS: lowering DefaultBufferMaxRows (buffer_rows here) is only half a cure. At %s, %s would still "
                "hold about %s rows, and every path would be slower",
                weir_count_label(rows).text, pile->holder->name, weir_short_count_label(left).text),
            NULL);
}

/* What works in SSIS comes first. */
static void report_starved(struct examination *exam, const struct pile *pile)
{
    const char *holding = describe_holding(exam, pile), *small_buffers = with_one_row_buffers(exam, pile);
    bool helps = small_buffers && 2 * rows_left_after(exam, pile, small_buffers) < pile->rows;
    const struct weir_wire_gauge *thin =
        wire_in(&exam->evidence, pile->parting, pile->parting == pile->holder ? pile->thin : 0);
    add_finding(exam, "starved_merge", pile->holder,
                SAY("%s. That branch has had %s rows, and under SSIS's rules a buffer moves only when it has %s.%s",
                    holding, weir_count_label(thin->rows).text, weir_count_label(thin->buffer_rows).text,
                    helps ? ""
                          : " Its rows come late or far apart, so smaller buffers do not help, nor does a lower "
                            "DefaultBufferMaxRows."));
    if (!offer_dropping_merge(exam, pile->holder))
        add_fix(exam,
                "in SSIS: write each branch to a Raw File or table, and bring them together in a second data flow",
                NULL);
    if (helps)
        weigh_smaller_buffers(exam, pile, thin);
    if (helps && !exam->options->assumption_count)
        add_fix(exam, SAY("set max_buffer_rows: 1 on %s (weir only: SSIS has no such setting)", pile->parting->name),
                small_buffers);
    add_fix(exam, "run it under weir's own scheduler, whose watermarks need no change to the flow", NULL);
}

void find_pile_up(struct examination *exam, const struct weir_component *component)
{
    struct pile pile = {.holder = component};
    if (component->input_count < 2 || !find_inputs(exam, &pile))
        return;
    trace_thin_branch(exam, &pile);
    if (!pile.parting)
        return;
    bool is_thin = 10 * wire_in(&exam->evidence, component, pile.thin)->rows <
                   wire_in(&exam->evidence, component, pile.thick)->rows;
    if (exam->scheduler == WEIR_SCHEDULER_SSIS && !pile.blocker && is_thin &&
        traits_of(component)->inputs != INPUTS_REFERENCE_FIRST)
        report_starved(exam, &pile);
    else
        report_stalled_diamond(exam, &pile);
}
