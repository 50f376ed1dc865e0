/* Lua's own ways out are errors, which pcall catches, and hooks, which a slow pattern never reaches. So a script that
 * is stopped or outgrows the budget is jumped out of, from a timer's signal if need be, and its memory is freed from
 * outside. That is safe since the interpreter, with the libraries that it is given, holds nothing but that memory. */
#include "io/lua/script.h"

#include "base/reserve.h"
#include "io/db/secrets.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#define CHUNK_NAME "script"
#define TICK_SIGNAL SIGURG

enum {
    CELL_STEP = 16,
    LARGEST_CELL = CELL_STEP * SCRIPT_SIZE_CLASSES,
    PAGE_BYTES = 32000,
    TICK_NANOSECONDS = 20000000
};

struct script_block {
    struct script_block *next, **link;
};

static _Thread_local struct script *volatile entered;

void script_step_out(struct script *script)
{
    script->is_outside = true;
    atomic_signal_fence(memory_order_seq_cst);
}

void script_step_in(struct script *script, bool succeeded)
{
    if (!succeeded || (script->stopping && *script->stopping))
        siglongjmp(script->way_out, 1);
    script->is_outside = false;
}

/* ---- Memory. Small objects are cells of pages, since a block for each would take several times their size. */

/* Blocks count themselves, so this only keeps the budget's room for them. */
static bool set_aside(struct script *script, size_t bytes)
{
    memory_charge(script->memory, script->reserved);
    memory_unreserve(script->memory, script->reserved);
    script->reserved = 0;
    if (bytes && !memory_reserve(script->memory, bytes, "the script", script->error))
        return false;
    memory_charge(script->memory, -bytes);
    script->reserved = bytes;
    return true;
}

static void *take_block(struct script *script, size_t size)
{
    script_step_out(script);
    size_t needed = script->held + MIN(size, SIZE_MAX / 4);
    bool has_room =
        (needed <= script->reserved && 2 * needed > script->reserved) || set_aside(script, needed + needed / 16);
    struct script_block *block = has_room ? weir_alloc(script->memory, sizeof *block + size) : NULL;
    if (block) {
        *block = (struct script_block){script->blocks, &script->blocks};
        if (block->next)
            block->next->link = &block->next;
        script->blocks = block;
        script->held += memory_block_size(block);
    }
    script_step_in(script, block != NULL);
    return block + 1;
}

static void free_block(struct script *script, struct script_block *block)
{
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    script->held -= memory_block_size(block);
    weir_free(block);
}

static void *take(struct script *script, size_t size)
{
    if (size > LARGEST_CELL)
        return take_block(script, size);
    size_t class = (size - 1) / CELL_STEP, bytes = (class + 1) * CELL_STEP;
    void **cell = script->free_cells[class];
    if (cell) {
        script->free_cells[class] = *cell;
        return cell;
    }
    if (script->page_left < bytes) {
        script->page = take_block(script, PAGE_BYTES);
        script->page_left = PAGE_BYTES;
    }
    return script->page + (script->page_left -= bytes);
}

static void give_back(struct script *script, void *object, size_t size)
{
    if (size <= LARGEST_CELL) {
        *(void **)object = script->free_cells[(size - 1) / CELL_STEP];
        script->free_cells[(size - 1) / CELL_STEP] = object;
        return;
    }
    script_step_out(script);
    free_block(script, (struct script_block *)object - 1);
    script_step_in(script, true);
}

static void *reallocate(void *script, void *old, size_t old_size, size_t size)
{
    void *object = size ? take(script, size) : NULL;
    if (old && object)
        memcpy(object, old, MIN(old_size, size));
    if (old)
        give_back(script, old, old_size);
    return object;
}

void script_close(struct script *script)
{
    while (script->blocks)
        free_block(script, script->blocks);
    if (script->reserved)
        set_aside(script, 0);
}

/* ---- Entering */

static void on_tick(int signal)
{
    (void)signal;
    struct script *script = entered;
    if (script && !script->is_outside && *script->stopping)
        siglongjmp(script->way_out, 1);
}

static bool start_ticks(timer_t *timer, sigset_t *old_mask, struct weir_error *error)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL, ._sigev_un._tid = gettid()};
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, timer) != 0)
        return weir_fail(error, "cannot make a timer for the script: %s", strerror(errno));
    sigset_t tick;
    sigemptyset(&tick);
    sigaddset(&tick, TICK_SIGNAL);
    sigaction(TICK_SIGNAL, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &tick, old_mask);
    timer_settime(*timer, 0, &(struct itimerspec){{0, TICK_NANOSECONDS}, {0, TICK_NANOSECONDS}}, NULL);
    return true;
}

static int on_panic(lua_State *lua)
{
    weir_fail(script_of(lua)->error, "%s", lua_tostring(lua, -1));
    siglongjmp(script_of(lua)->way_out, 1);
}

/* An error leaves a thread dead. */
static void renew_thread(struct script *script)
{
    lua_settop(script->main, 0);
    script->lua = lua_newthread(script->main);
}

static bool run_body(struct script *script, bool (*body)(struct script *script))
{
    if (sigsetjmp(script->way_out, false)) {
        entered = NULL;
        return script->stopping && *script->stopping && weir_fail(script->error, "the script was stopped");
    }
    script->is_outside = false;
    entered = script->stopping ? script : NULL;
    if (!script->main) {
        script->main = lua_newstate(reallocate, script);
        *(struct script **)lua_getextraspace(script->main) = script;
        lua_atpanic(script->main, on_panic);
        renew_thread(script);
    }
    bool succeeded = body(script);
    entered = NULL;
    return succeeded;
}

bool script_enter(struct script *script, bool (*body)(struct script *script), struct weir_error *error)
{
    timer_t timer = NULL;
    sigset_t mask;
    bool ticks = script->stopping != NULL;
    script->error = error;
    /* Lua compares text, and writes numbers, by the locale. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), usual = uselocale(plain);
    bool started = !ticks || start_ticks(&timer, &mask, error), succeeded = started && run_body(script, body);
    if (ticks && started) {
        timer_delete(timer);
        pthread_sigmask(SIG_SETMASK, &mask, NULL);
    }
    freelocale(uselocale(usual));
    return succeeded;
}

/* ---- Calls and their errors */

/* Of the innermost of the script's own functions that was under way. */
static unsigned line_reached(lua_State *lua)
{
    lua_Debug frame;
    for (int level = 0; level < 100 && lua_getstack(lua, level, &frame); level++)
        if (lua_getinfo(lua, "Sl", &frame) && strcmp(frame.short_src, CHUNK_NAME) == 0)
            return (unsigned)MAX(frame.currentline, 0);
    return 0;
}

/* Lua starts a message with the place, as script:3: or, in what weir gives the script, weir:3: */
static bool take_error(struct script *script)
{
    const char *message = lua_isstring(script->lua, -1) ? lua_tostring(script->lua, -1) : "";
    bool is_own = weir_starts_with(message, CHUNK_NAME ":");
    script->line = line_reached(script->lua);
    if (is_own || weir_starts_with(message, "weir:")) {
        char *end;
        unsigned line = (unsigned)strtoul(strchr(message, ':') + 1, &end, 10);
        script->line = is_own && line ? line : script->line;
        message = line ? end + strspn(end, ": ") : message;
    }
    char shown[sizeof script->error->message / 2] = "the script failed, with no message", *end = shown;
    for (size_t left = strlen(message); left && end < shown + sizeof shown - sizeof(struct weir_shown);) {
        struct weir_shown character = weir_show_character(message, left);
        end = stpcpy(end, character.text);
        message += character.consumed;
        left -= character.consumed;
    }
    renew_thread(script);
    return weir_fail(script->error, "%s", shown);
}

bool script_compile(struct script *script, const char *code)
{
    return luaL_loadbufferx(script->lua, code, strlen(code), "=" CHUNK_NAME, "t") == LUA_OK || take_error(script);
}

enum script_status script_call(struct script *script, int argument_count)
{
    int result_count, status = lua_resume(script->lua, NULL, argument_count, &result_count);
    if (status != LUA_OK && status != LUA_YIELD) {
        take_error(script);
        return SCRIPT_FAILED;
    }
    lua_pop(script->lua, result_count);
    return status == LUA_OK ? SCRIPT_RETURNED : SCRIPT_PAUSED;
}

bool script_blame_line(struct script *script, bool in_project)
{
    secrets_hide_values(&script->settings, script->error->message);
    if (!script->line || !in_project)
        return script->line && weir_fail_within(script->error, "line %u of the script", script->line);
    return weir_fail_within(script->error, "line %u of the script (%s:%u)", script->line, script->settings.plan->path,
                            script_line_in_project(&script->settings, script->line));
}
