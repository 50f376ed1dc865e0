/* Parameters, and the facts about a run that SSIS's Audit gives. All of them are constants in the tree. */
#include "data/expr/compiler.h"
#include "data/values/decimal.h"
#include "data/values/parse.h"

#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* To the millisecond, as in SSIS. */
static struct expr *time_constant(struct compiler *compiler, struct span source, struct timespec now, bool in_utc)
{
    struct tm local;
    int64_t seconds = now.tv_sec + (!in_utc && localtime_r(&now.tv_sec, &local) ? local.tm_gmtoff : 0);
    int64_t ticks = seconds * TICKS_PER_SECOND + now.tv_nsec / 1000000 * TICKS_PER_MILLISECOND;
    return expr_constant(compiler, source, TYPE_OF(WEIR_TIMESTAMP), (struct value){.integer = ticks});
}

struct expr *expr_now(struct compiler *compiler, struct span source, bool in_utc)
{
    return time_constant(compiler, source, compiler->scope->now, in_utc);
}

static struct weir_run_facts facts_of(const struct compiler *compiler)
{
    const struct weir_run_facts *given = compiler->scope->names.facts;
    struct weir_run_facts facts = given ? *given : (struct weir_run_facts){0};
    facts.started = facts.started.tv_sec ? facts.started : compiler->scope->now;
    return facts;
}

static struct expr *read_start_time(struct compiler *compiler, struct span source)
{
    return time_constant(compiler, source, facts_of(compiler).started, false);
}

static struct expr *read_now(struct compiler *compiler, struct span source)
{
    return expr_now(compiler, source, false);
}

static struct expr *read_job_name(struct compiler *compiler, struct span source)
{
    return expr_text(compiler, source, facts_of(compiler).job);
}

static struct expr *read_failure(struct compiler *compiler, struct span source)
{
    return expr_text(compiler, source, facts_of(compiler).failure);
}

static struct expr *read_failed_task(struct compiler *compiler, struct span source)
{
    return expr_text(compiler, source, facts_of(compiler).failed_task);
}

static struct expr *read_run_id(struct compiler *compiler, struct span source)
{
    int64_t facts[] = {facts_of(compiler).started.tv_sec, facts_of(compiler).started.tv_nsec, getpid()};
    XXH128_hash_t hash = XXH3_128bits(facts, sizeof facts);
    char guid[40];
    snprintf(guid, sizeof guid, "{%08X-%04X-%04X-%04X-%012llX}", (uint32_t)(hash.high64 >> 32),
             (uint16_t)(hash.high64 >> 16), (uint16_t)hash.high64, (uint16_t)(hash.low64 >> 48),
             (unsigned long long)(hash.low64 << 16 >> 16));
    return expr_text(compiler, source, guid);
}

static struct expr *read_project_name(struct compiler *compiler, struct span source)
{
    const char *path = compiler->scope->names.project_path;
    const char *file = path ? basename(path) : "", *extension = strrchr(file, '.');
    const char *name = weir_arena_copy(compiler->arena, file, extension ? (size_t)(extension - file) : strlen(file));
    return name ? expr_text(compiler, source, name) : NULL;
}

static struct expr *read_task_name(struct compiler *compiler, struct span source)
{
    const char *task = facts_of(compiler).task;
    return expr_text(compiler, source, task ? task : compiler->scope->names.flow);
}

static struct expr *read_component_name(struct compiler *compiler, struct span source)
{
    return expr_text(compiler, source, compiler->scope->names.component);
}

static struct expr *read_machine_name(struct compiler *compiler, struct span source)
{
    char name[256] = "";
    gethostname(name, sizeof name - 1);
    return expr_text(compiler, source, name);
}

static struct expr *read_user_name(struct compiler *compiler, struct span source)
{
    char room[4096];
    struct passwd entry, *found = NULL;
    getpwuid_r(geteuid(), &entry, room, sizeof room, &found);
    if (!found)
        snprintf(room, sizeof room, "%u", (unsigned)geteuid());
    return expr_text(compiler, source, found ? found->pw_name : room);
}

static const struct system_variable system_variables[] = {
    {"@[System::StartTime]", "When the run began, in local time.", read_start_time},
    {"@[System::Now]", "When the task began, or without a job when the run did; the same as GETDATE().", read_now},
    {"@[System::ContainerStartTime]", "The same.", read_now},
    {"@[System::ExecutionInstanceGUID]", "Text that is different for each run.", read_run_id},
    {"@[System::PackageName]", "The project file's name, without its folder and extension.", read_project_name},
    {"@[System::JobName]", "The job's name.", read_job_name},
    {"@[System::TaskName]", "The task's name, or without a job the flow's.", read_task_name},
    {"@[System::ErrorDescription]", "In a task that follows a failure, its message.", read_failure},
    {"@[System::SourceName]", "In a task that follows a failure, the task that failed.", read_failed_task},
    {"@[System::ComponentName]", "The component's name.", read_component_name},
    {"@[System::MachineName]", "The computer's name.", read_machine_name},
    {"@[System::UserName]", "The name of the account that runs weir, or its number if it has none.", read_user_name},
};

const struct system_variable *system_variable_at(size_t index)
{
    return index < WEIR_COUNT(system_variables) ? &system_variables[index] : NULL;
}

static const char *without_prefix(const char *name, const char *prefix)
{
    return weir_starts_with(name, prefix) ? name + strlen(prefix) : name;
}

static struct expr *parameter_constant(struct compiler *compiler, struct span source,
                                       const struct weir_parameter *parameter)
{
    if (parameter->failure)
        return compiler_fail(compiler, source, "%s", parameter->failure);
    if (parameter->type.kind != WEIR_TEXT || parameter->is_null)
        return expr_constant(compiler, source, parameter->type, parameter_value(parameter));
    struct expr *text = expr_text(compiler, source, parameter->value);
    if (text)
        text->is_parameter = !parameter->is_typed;
    return text;
}

/* The type of a plain number such as -12 or 0.5; text for anything else, 007 included. */
static struct weir_type numeral_type(const char *text)
{
    const char *digits = text + (text[0] == '-');
    size_t whole = strspn(digits, "0123456789");
    size_t scale = digits[whole] == '.' ? strspn(digits + whole + 1, "0123456789") : 0;
    if (whole == 0 || (whole > 1 && digits[0] == '0') || digits[whole + scale + (scale > 0)] ||
        whole + scale > WEIR_MAX_PRECISION)
        return TYPE_OF(WEIR_TEXT);
    return scale == 0 && whole <= NARROW_PRECISION ? TYPE_OF(WEIR_INT) : DECIMAL_TYPE(whole + scale, scale);
}

struct expr *expr_number_if_parameter(struct compiler *compiler, struct expr *operand)
{
    if (!operand->is_parameter || operand->type.kind != WEIR_TEXT)
        return operand;
    const char *text =
        weir_arena_format(compiler->arena, "%.*s", (int)operand->constant.span.length, operand->constant.span.bytes);
    if (!text)
        return NULL;
    struct weir_type type = numeral_type(text);
    struct value number;
    struct weir_error ignored;
    if (type.kind == WEIR_TEXT ||
        !value_parse(type, operand->constant.span, &(struct text_style){0}, &number, &ignored))
        return operand;
    return expr_constant(compiler, operand->source, type, number);
}

/* A bare name is a parameter if there is one, and else a system variable. */
struct expr *expr_variable(struct compiler *compiler, struct span source, const char *name)
{
    const struct weir_expression_scope *names = &compiler->scope->names;
    const char *own = without_prefix(without_prefix(without_prefix(name, "User::"), "$Package::"), "$Project::");
    const char *bare = without_prefix(name, "System::");
    struct weir_spelling parameter = {.wanted = own};
    for (size_t index = 0; index < names->parameter_count; index++) {
        if (strcmp(names->parameters[index].name, own) == 0)
            return parameter_constant(compiler, source, &names->parameters[index]);
        weir_spelling_offer(&parameter, names->parameters[index].name);
    }
    struct weir_spelling system = {.wanted = weir_arena_format(compiler->arena, "@[System::%s]", bare)};
    if (!system.wanted)
        return NULL;
    for (size_t index = 0; index < WEIR_COUNT(system_variables); index++) {
        if (strcmp(system_variables[index].name, system.wanted) == 0)
            return system_variables[index].read(compiler, source);
        weir_spelling_offer(&system, system_variables[index].name);
    }
    if (bare != name)
        return compiler_fail(compiler, source, "there is no system variable %s%s",
                             weir_excerpt(bare, strlen(bare)).text, weir_spelling_hint(&system).text);
    return compiler_fail(compiler, source, "there is no parameter %s%s", weir_excerpt(own, strlen(own)).text,
                         parameter.best ? weir_spelling_hint(&parameter).text : "; add it under parameters");
}
