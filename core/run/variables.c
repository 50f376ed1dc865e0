/* A project's variables while its job runs, and what becomes of them when work is undone. */
#include "run/job_state.h"

#include "exec/unit.h"
#include "io/db/secrets.h"
#include "plan/kept.h"

/* What a variable was before a unit first set it. */
struct change {
    struct job_state *state;
    size_t index;
    struct weir_parameter before;
    struct change *next;
};

/* The value and the pattern share a block. */
static bool copy_value(struct job_state *state, struct weir_parameter *copy, const struct weir_parameter *value)
{
    size_t size = strlen(value->value) + 1, pattern_size = value->pattern ? strlen(value->pattern) + 1 : 0;
    char *block = weir_alloc(&state->run->memory, size + pattern_size);
    if (!block)
        return false;
    *copy = *value;
    copy->value = memcpy(block, value->value, size);
    copy->pattern = value->pattern ? memcpy(block + size, value->pattern, pattern_size) : NULL;
    return true;
}

static void move_value(struct weir_parameter *to, struct weir_parameter *from)
{
    weir_free((char *)to->value);
    *to = *from;
    from->value = NULL;
}

bool variables_create(struct job_state *state)
{
    size_t count = state->plan->parameter_count;
    state->variables = WEIR_ARENA_NEW(&state->arena, struct weir_parameter, count);
    state->undone = WEIR_ARENA_NEW(&state->arena, struct weir_parameter, count);
    state->is_set = WEIR_ARENA_NEW(&state->arena, bool, count);
    for (size_t i = 0; i < count; i++)
        if (state->arena.exhausted || !copy_value(state, &state->variables[i], &state->plan->parameters[i]))
            return false;
    WEIR_EACH (given, state->options.overrides, state->options.override_count)
        if (variable_declared(state, given->name))
            state->is_set[variable_declared(state, given->name) - state->plan->parameters] = true;
    return !state->arena.exhausted;
}

void variables_free(struct job_state *state)
{
    for (size_t i = 0; state->variables && state->undone && i < state->plan->parameter_count; i++) {
        weir_free((char *)state->variables[i].value);
        weir_free((char *)state->undone[i].value);
    }
}

struct weir_plan *variables_plan(struct job_state *state, const struct weir_run_facts *facts)
{
    struct check_request request = {
        .options = state->options, .facts = *facts, .variables = state->variables, .without_flows = true};
    pthread_mutex_lock(&state->run->lock);
    struct weir_plan *plan = plan_check(state->project, &request);
    pthread_mutex_unlock(&state->run->lock);
    return plan;
}

/* The nearest, from this one outwards, that has a unit of its own. */
static struct step *unit_owner(struct step *step)
{
    while (step && !step->owns_unit)
        step = step->attempt.unit ? step_of(step->attempt.parent) : NULL;
    return step;
}

/* Takes the change. Only the first of a variable is kept. */
static void add_change(struct step *owner, struct change *change)
{
    const struct change *earlier = owner ? owner->changes : NULL;
    while (earlier && (earlier->state != change->state || earlier->index != change->index))
        earlier = earlier->next;
    if (owner && !earlier) {
        change->next = owner->changes;
        owner->changes = change;
    } else {
        weir_free((char *)change->before.value);
        weir_free(change);
    }
}

static bool keep(struct job_state *state, struct step *owner, const struct weir_parameter *value,
                 struct weir_arena *arena)
{
    const char *path = kept_path(state->plan->path, environment_name(&state->options), "kept", arena);
    return path && unit_keep(owner->attempt.unit, path, value->name, value->is_null ? NULL : value->value);
}

const struct weir_parameter *variable_declared(const struct job_state *state, const char *name)
{
    const struct weir_parameter *declared =
        weir_starts_with(name, "System::") ? NULL : plan_parameter(state->plan, name);
    return declared && !declared->is_derived ? declared : NULL;
}

/* The max() of no rows is NULL. No row is later than such a mark, so every later run would load nothing. */
static bool may_be_null(const struct job_state *state, const struct weir_parameter *declared, struct weir_error *error)
{
    const struct weir_node *entry = weir_node_get(weir_node_get(state->plan->root, "parameters"), declared->name);
    return !declared->is_kept || !*weir_parameter_written(entry) ||
           weir_fail(
               error,
               "%s is kept, and would become NULL; use COALESCE to keep its old value, or declare it with value: null",
               declared->name);
}

bool variable_set(struct job_state *state, struct step *step, const struct weir_parameter *given,
                  struct weir_error *error)
{
    const struct weir_parameter *declared = variable_declared(state, given->name);
    if (!declared)
        return weir_fail(error, "there is no variable %s that can be set", given->name);
    struct weir_arena arena = {.memory = &state->run->memory};
    struct weir_parameter value = *declared, copy;
    struct step *owner = unit_owner(step);
    size_t index = (size_t)(declared - state->plan->parameters);
    value.is_secret = given->is_secret;
    bool done = (!given->is_null || !step || may_be_null(state, declared, error)) &&
                variable_take(&value, given->is_null ? NULL : given->value, &arena, error) &&
                (!value.is_kept || !owner || keep(state, owner, &value, &arena));
    value.pattern = given->pattern;
    struct change *change = done ? weir_alloc(arena.memory, sizeof *change) : NULL;
    if ((done = change && copy_value(state, &copy, &value))) {
        pthread_mutex_lock(&state->run->lock);
        *change = (struct change){.state = state, .index = index, .before = state->variables[index]};
        state->variables[index] = copy;
        state->is_set[index] = true;
        move_value(&state->undone[index], &(struct weir_parameter){0});
        pthread_mutex_unlock(&state->run->lock);
        add_change(owner, change);
    } else {
        weir_free(change);
    }
    weir_arena_clear(&arena);
    return done;
}

/* A variable that is not kept holds its value for now, so that a task which handles the failure can tell of it. */
void variables_end_unit(struct step *step, bool is_committed)
{
    struct step *outer = is_committed ? unit_owner(step_of(step->attempt.parent)) : NULL;
    for (struct change *change; (change = step->changes);) {
        struct job_state *state = change->state;
        step->changes = change->next;
        if (!is_committed) {
            pthread_mutex_lock(&state->run->lock);
            move_value(&(change->before.is_kept ? state->variables : state->undone)[change->index], &change->before);
            pthread_mutex_unlock(&state->run->lock);
        }
        /* Another project's variables end with its job. */
        add_change(outer && outer->attempt.job->state == state ? outer : NULL, change);
    }
}

void variables_take_back(struct job_state *state, const struct task_plan *task)
{
    pthread_mutex_lock(&state->run->lock);
    for (size_t i = 0; i < state->plan->parameter_count; i++)
        if (state->undone[i].value && has_bit(task->uses.changes, i))
            move_value(&state->variables[i], &state->undone[i]);
    pthread_mutex_unlock(&state->run->lock);
}

bool attempt_set(struct attempt *attempt, const char *name, const char *value, struct weir_error *error)
{
    return variable_set(attempt->job->state, step_of(attempt),
                        &(struct weir_parameter){.name = name, .value = value, .is_null = !value}, error);
}

bool attempt_set_output(struct attempt *attempt, const char *name, const char *value, struct weir_error *error)
{
    char *shown = weir_arena_text(&attempt->arena, value ? value : "");
    struct weir_parameter given = {.name = name,
                                   .value = value,
                                   .is_null = !value,
                                   .is_secret = shown && secrets_hide_values(&attempt->settings, shown)};
    return shown && variable_set(attempt->job->state, step_of(attempt), &given, error);
}

static bool assign(struct attempt *attempt, const char *name, const char *expression, struct weir_error *error)
{
    struct weir_parameter value = {.name = name};
    return (plan_evaluate(attempt->settings.plan, expression, &attempt->arena, &value, error) ||
            weir_fail_within(error, "%s", name)) &&
           variable_set(attempt->job->state, step_of(attempt), &value, error);
}

bool attempt_assign_all(struct attempt *attempt, const char *key, struct weir_error *error)
{
    size_t count;
    const struct weir_node *entries = setting_items(&attempt->settings, key, &count);
    WEIR_EACH (entry, entries, count)
        if ((entry != entries && !attempt_refresh(attempt)) || !assign(attempt, entry->key, entry->text, error))
            return false;
    return true;
}
