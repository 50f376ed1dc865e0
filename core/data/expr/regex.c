/* Regular expressions, through PCRE2. Compiled code cannot live in the tree's arena, as the JIT maps memory of its own.
 * So a pattern is compiled once to check it, and again by each evaluator that meets it. */
#include "data/expr/kernels.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MAX_STEPS = 10000000, FIRST_STACK = 32 << 10, MAX_STACK = 8 << 20 };

struct regex {
    const struct expr *call;
    struct regex *next;
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    pcre2_jit_stack *stack; /* NULL where there is no JIT */
};

struct regex_problem {
    int code; /* 0 for a lack of memory */
    size_t offset;
};

static void *allocate(size_t bytes, void *memory)
{
    return weir_alloc(memory, bytes);
}

static void release(void *block, void *memory)
{
    (void)memory;
    weir_free(block);
}

static struct weir_label problem_label(int code)
{
    struct weir_label label = {{0}};
    pcre2_get_error_message(code, (PCRE2_UCHAR *)label.text, sizeof label.text);
    return label;
}

static pcre2_code *compile_pattern(pcre2_general_context *general, const struct expr *call,
                                   struct regex_problem *problem)
{
    struct span pattern = call->arguments[1]->constant.span;
    pcre2_compile_context *context = general ? pcre2_compile_context_create(general) : NULL;
    *problem = (struct regex_problem){0};
    if (!context)
        return NULL;
    /* To allow broken UTF-8, PCRE2 would check the rest of the text again after each empty match that it replaces. */
    uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C |
                       (call->kernel == kernel_regex_replace ? 0 : PCRE2_MATCH_INVALID_UTF);
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)pattern.bytes, pattern.length, options, &problem->code, &problem->offset, context);
    if (problem->code == PCRE2_ERROR_HEAP_FAILED)
        problem->code = 0;
    pcre2_compile_context_free(context);
    return code;
}

struct expr *bind_regex(struct compiler *compiler, struct expr *model)
{
    pcre2_general_context *general = pcre2_general_context_create(allocate, release, compiler->arena->memory);
    struct regex_problem problem;
    pcre2_code *code = compile_pattern(general, model, &problem);
    pcre2_general_context_free(general);
    if (!code && problem.code)
        return compiler_fail(compiler, model->arguments[1]->source, "the pattern is wrong after %zu bytes: %s",
                             problem.offset, problem_label(problem.code).text);
    if (!code)
        return NULL;
    uint32_t groups = 0;
    pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &groups);
    pcre2_code_free(code);
    const struct expr *group = model->arguments[model->count - 1];
    if (group->type.kind == WEIR_INT && group->kind == EXPR_CONSTANT && (uint128)group->constant.integer > groups)
        return compiler_fail(compiler, group->source, "the pattern has groups 0 (the whole match) to %u", groups);
    return expr_finish(compiler, model);
}

static void regex_free(struct regex *regex)
{
    pcre2_jit_stack_free(regex->stack);
    pcre2_match_context_free(regex->limits);
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->code);
    weir_free(regex);
}

void evaluator_free(struct evaluator *evaluator)
{
    weir_arena_clear(&evaluator->arena);
    evaluator->zones = (struct name_table){0};
    while (evaluator->regexes) {
        struct regex *regex = evaluator->regexes;
        evaluator->regexes = regex->next;
        regex_free(regex);
    }
}

static bool regex_prepare(struct regex *regex, pcre2_general_context *general)
{
    struct regex_problem problem;
    regex->code = compile_pattern(general, regex->call, &problem);
    if (!regex->code)
        return false;
    regex->match = pcre2_match_data_create_from_pattern(regex->code, general);
    regex->limits = pcre2_match_context_create(general);
    if (!regex->match || !regex->limits)
        return false;
    pcre2_set_match_limit(regex->limits, MAX_STEPS);
    pcre2_set_heap_limit(regex->limits, MAX_STACK / KILOBYTE);
    /* Where the system forbids generated code, the interpreter gives the same answers. */
    if (pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE) == 0)
        regex->stack = pcre2_jit_stack_create(FIRST_STACK, MAX_STACK, general);
    pcre2_jit_stack_assign(regex->limits, NULL, regex->stack);
    return true;
}

/* Moves the call's regex to the head of the evaluator's list, making it first if need be. */
static bool regex_find(struct call *call)
{
    struct evaluator *evaluator = call->evaluation->evaluator;
    struct regex **link = &evaluator->regexes;
    while (*link && (*link)->call != call->expr)
        link = &(*link)->next;
    struct regex *regex = *link;
    if (regex) {
        *link = regex->next;
    } else {
        regex = weir_alloc_zeroed(evaluator->memory, 1, sizeof *regex);
        if (!regex)
            return false;
        regex->call = call->expr;
        pcre2_general_context *general = pcre2_general_context_create(allocate, release, evaluator->memory);
        bool ready = regex_prepare(regex, general);
        pcre2_general_context_free(general);
        if (!ready) {
            regex_free(regex);
            return false;
        }
    }
    regex->next = evaluator->regexes;
    evaluator->regexes = regex;
    return true;
}

static const struct regex *current_regex(const struct call *call)
{
    return call->evaluation->evaluator->regexes;
}

static void fail_match(struct call *call, uint32_t row, int code)
{
    if (code == PCRE2_ERROR_NOMEMORY)
        call->stopped = true;
    else if (code == PCRE2_ERROR_MATCHLIMIT || code == PCRE2_ERROR_JIT_STACKLIMIT || code == PCRE2_ERROR_HEAPLIMIT)
        call_fail(call, row, "the pattern backtracks past the limit; avoid a repeat inside a repeat, such as (a+)+");
    else
        call_fail(call, row, "%s", problem_label(code).text);
}

static inline bool matches(struct call *call, uint32_t row)
{
    const struct regex *regex = current_regex(call);
    struct span text = vector_span(&call->arguments[0], row);
    int outcome = (regex->stack ? pcre2_jit_match : pcre2_match)(regex->code, (PCRE2_SPTR)text.bytes, text.length, 0, 0,
                                                                 regex->match, regex->limits);
    if (UNLIKELY(outcome < 0 && outcome != PCRE2_ERROR_NOMATCH))
        fail_match(call, row, outcome);
    return outcome >= 0;
}

bool kernel_regex_match(struct call *call)
{
    if (!regex_find(call))
        return false;
    for (uint32_t row = 0; row < call->rows; row++)
        call->result.integers[row] = !call_can_skip(call, row) && matches(call, row);
    return true;
}

static inline void write_extract(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    struct call *call = writer->call;
    pcre2_match_data *match = current_regex(call)->match;
    uint64_t group = call->expr->count > 2 ? (uint64_t)vector_integer(&arguments[2], row) : 0;
    if (group >= pcre2_get_ovector_count(match))
        call_fail(call, row, "the pattern has no such group");
    if (call_can_skip(call, row))
        return;
    const size_t *bounds = matches(call, row) ? pcre2_get_ovector_pointer(match) + 2 * group : NULL;
    if (bounds && bounds[0] != PCRE2_UNSET && bounds[0] <= bounds[1])
        writer_add(writer, (struct span){vector_span(arguments, row).bytes + bounds[0], bounds[1] - bounds[0]});
    else
        call_set_null(call, row);
}

bool kernel_regex_extract(struct call *call)
{
    return regex_find(call) && write_each_row(call, write_extract);
}

static inline void write_substituted(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    struct call *call = writer->call;
    const struct regex *regex = current_regex(call);
    struct span text = vector_span(&arguments[0], row), replacement = vector_span(&arguments[2], row);
    if (!utf8_is_valid(text.bytes, text.length))
        call_fail(call, row, "the text is not valid UTF-8");
    if (call_can_skip(call, row))
        return;
    if (!matches(call, row)) {
        writer_add(writer, text);
        return;
    }
    uint32_t options = PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH | PCRE2_SUBSTITUTE_UNSET_EMPTY;
    size_t length = text.length + 1;
    int outcome = PCRE2_ERROR_NOMEMORY;
    /* A try that lacks room says how much it needs. */
    for (int try = 0; try < 2 && outcome == PCRE2_ERROR_NOMEMORY && length != PCRE2_UNSET; try++) {
        if (!writer_reserve(writer, length))
            return;
        length = (size_t)(writer->end - writer->at);
        outcome =
            pcre2_substitute(regex->code, (PCRE2_SPTR)text.bytes, text.length, 0, options, regex->match, regex->limits,
                             (PCRE2_SPTR)replacement.bytes, replacement.length, (PCRE2_UCHAR *)writer->at, &length);
    }
    if (outcome < 0)
        fail_match(call, row, outcome);
    else
        writer->at += length;
}

bool kernel_regex_replace(struct call *call)
{
    return regex_find(call) && write_each_row(call, write_substituted);
}
