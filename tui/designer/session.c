#include "designer/session.h"
#include "designer/designer.h"
#include "designer/features/runs/runs.h"
#include "designer/model/paths.h"
#include "designer/model/samples.h"
#include "terminal/printing.h"
#include "terminal/terminal.h"

#include <limits.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

enum { UNNOTICED_MILLISECONDS = 250, POLL_MILLISECONDS = 40, LAST_WAIT_MILLISECONDS = 1000, MAX_QUEUED_EVENTS = 256 };

struct terminal_session {
    struct designer *designer;
    struct terminal *terminal;
    struct surface surface;
    const char *const *paths; /* to open */
    size_t path_count;
    struct weir_error *error;
    struct event event; /* that is being handled */
    int watcher, watch; /* on the project's folder, since editors replace a file rather than write to it */
    char watched_path[PATH_MAX];
    /* What came while the designer was busy. */
    struct event queue[MAX_QUEUED_EVENTS];
    size_t queued, next;
    struct weir_arena pasted;
    bool has_hung_up;
};

static bool fit_surface(struct terminal_session *session)
{
    struct area screen = terminal_area();
    struct surface *surface = &session->surface;
    return (surface->width == screen.width && surface->height == screen.height) ||
           surface_resize(surface, session->pasted.memory, screen.width, screen.height);
}

static bool has_keys_queued(const struct terminal_session *session)
{
    for (size_t i = session->next; i < session->queued; i++)
        if (session->queue[i].kind == EVENT_KEY || session->queue[i].kind == EVENT_PASTE)
            return true;
    return false;
}

/* Over the last line of the screen as it was last drawn. */
static void show_busy(struct terminal_session *session, unsigned polls)
{
    struct surface *surface = &session->surface;
    if (session->has_hung_up || !fit_surface(session))
        return;
    struct area line = {0, surface->height - 1, surface->width, 1};
    const char *text = atomic_load(&session->designer->stop_reading) ? "Stopping…"
                       : has_keys_queued(session)
                           ? "Reading the sources…  Your keys are kept.  ctrl-c stop, and drop them"
                           : "Reading the sources…  esc stop";
    surface_fill(surface, line, STYLE_PLAIN);
    surface_format(surface, line, 1, 0, STYLE_WARNING, "%c %s", "|/-\\"[polls / 4 % 4], text);
    terminal_show(session->terminal, surface, (struct caret){0});
}

static void queue_event(struct terminal_session *session, struct event event)
{
    if (event.kind == EVENT_PASTE && !(event.pasted = weir_arena_text(&session->pasted, event.pasted)))
        return;
    if (session->queued < MAX_QUEUED_EVENTS)
        session->queue[session->queued++] = event;
}

/* Esc and the quit key stop the reading only if they answer the notice. Typed ahead, they are meant for what follows,
 * and must find it as it would have been on a faster machine. Either way they keep their usual effect. */
static void take_event_while_busy(struct terminal_session *session, struct event event, bool notice_is_shown)
{
    struct designer *designer = session->designer;
    uint32_t key = event.kind == EVENT_KEY ? event.key : 0;
    bool backs_out =
        key == PRESS_ESCAPE || action_for_key(&designer->preferences, SCOPE_FLOW, key) == action_named("quit");
    session->has_hung_up |= event.kind == EVENT_HANG_UP;
    bool interrupts = session->has_hung_up || key == key_parse("ctrl-c");
    if (interrupts || (backs_out && notice_is_shown && !has_keys_queued(session)))
        atomic_store(&designer->stop_reading, true);
    if (interrupts)
        session->next = session->queued;
    else
        queue_event(session, event);
}

/* Any event may check the project or propose for a file, so each is handled on another thread while this one answers
 * the terminal. The next waits its turn, so it always meets a plan that matches the project's text. */
static bool run_in_background(struct terminal_session *session, background_function *run)
{
    struct background_work work = {.run = run, .result = session};
    session->designer->was_stopped = atomic_exchange(&session->designer->stop_reading, false);
    if (!background_start(&work))
        return run(&work);
    for (unsigned polls = 0; !background_wait(&work, polls ? POLL_MILLISECONDS : UNNOTICED_MILLISECONDS); polls++) {
        for (struct event event; !session->has_hung_up && (event = terminal_wait(session->terminal, -1, 0)).kind;)
            take_event_while_busy(session, event, polls > 0);
        show_busy(session, polls);
    }
    return work.succeeded;
}

static struct event next_event(struct terminal_session *session)
{
    if (session->has_hung_up)
        return (struct event){.kind = EVENT_HANG_UP};
    if (session->next < session->queued)
        return session->queue[session->next++];
    session->next = session->queued = 0;
    weir_arena_clear(&session->pasted);
    return terminal_wait(session->terminal, session->watcher, designer_poll_timeout(session->designer));
}

static bool handle_event(struct background_work *work)
{
    struct terminal_session *session = work->result;
    designer_handle(session->designer, &session->event);
    return true;
}

static void handle(struct terminal_session *session, struct event event)
{
    session->event = event;
    run_in_background(session, handle_event);
}

static bool open_operands(struct background_work *work)
{
    struct terminal_session *session = work->result;
    return designer_open(session->designer, session->paths, session->path_count, session->error);
}

static void watch_project(struct terminal_session *session)
{
    char path[PATH_MAX];
    const char *written = workspace_path(session->designer->workspace);
    const char *file = realpath(written, path) ? path : written;
    if (session->watcher < 0 || strcmp(file, session->watched_path) == 0 || strlen(file) >= PATH_MAX)
        return;
    memcpy(session->watched_path, file, strlen(file) + 1);
    inotify_rm_watch(session->watcher, session->watch);
    session->watch =
        inotify_add_watch(session->watcher, folder_of(&session->designer->scratch, file), IN_CLOSE_WRITE | IN_MOVED_TO);
}

static bool project_was_touched(const struct terminal_session *session)
{
    alignas(struct inotify_event) char changes[4096];
    bool touched = false;
    for (ssize_t length; (length = read(session->watcher, changes, sizeof changes)) > 0;) {
        for (const char *next = changes; next < changes + length;) {
            const struct inotify_event *change = (const void *)next;
            touched |= change->len && strcmp(change->name, weir_path_base_name(session->watched_path)) == 0;
            next += sizeof *change + change->len;
        }
    }
    return touched;
}

static void apply_preferences(struct terminal_session *session)
{
    struct designer *designer = session->designer;
    struct theme theme;
    bool loaded =
        theme_load(designer->host, designer->preferences.theme, terminal_colour_count(), &theme, &designer->error);
    if (!loaded)
        show_error(designer);
    if (loaded || theme_load(designer->host, NULL, terminal_colour_count(), &theme, &(struct weir_error){0}))
        terminal_set_theme(session->terminal, &theme);
    terminal_set_mouse(session->terminal, designer->preferences.mouse);
}

static void run_editor(struct terminal_session *session)
{
    struct designer *designer = session->designer;
    const char *editor = text_or(getenv("VISUAL"), text_or(getenv("EDITOR"), "vi"));
    const char *path = absolute_path(&designer->scratch, workspace_path(designer->workspace));
    if (!terminal_run_program(session->terminal, editor, path, &designer->error))
        show_error(designer);
    handle(session, (struct event){.kind = EVENT_WATCHED});
}

static void grant_request(struct terminal_session *session)
{
    enum request request = session->designer->request;
    if (request != REQUEST_QUIT)
        session->designer->request = REQUEST_NONE;
    if (request == REQUEST_SUSPEND)
        terminal_suspend(session->terminal);
    else if (request == REQUEST_EDITOR)
        run_editor(session);
    else if (request == REQUEST_REDRAW)
        apply_preferences(session);
}

static enum session_end run_event_loop(struct terminal_session *session)
{
    struct designer *designer = session->designer;
    session->watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    apply_preferences(session);
    while (designer->request != REQUEST_QUIT) {
        watch_project(session);
        if (fit_surface(session))
            terminal_show(session->terminal, &session->surface, designer_draw(designer, &session->surface));
        struct event event = next_event(session);
        if (event.kind == EVENT_HANG_UP)
            break;
        if (event.kind == EVENT_WATCHED && !project_was_touched(session))
            event.kind = EVENT_NONE;
        handle(session, event);
        grant_request(session);
    }
    if (session->watcher >= 0)
        close(session->watcher);
    return designer->request == REQUEST_QUIT ? SESSION_QUIT : SESSION_INTERRUPTED;
}

enum session_end session_run(struct weir_host *host, const struct weir_run_options *options, const char *const *paths,
                             size_t count, bool *is_stuck, struct weir_error *error)
{
    struct weir_arena arena = {.memory = weir_host_memory(host)};
    struct terminal_session session = {.terminal = terminal_open(arena.memory, error),
                                       .paths = paths,
                                       .path_count = count,
                                       .error = error,
                                       .pasted.memory = arena.memory};
    if (!session.terminal)
        return SESSION_FAILED;
    session.surface.ascii = locale_is_ascii();
    session.designer = designer_create(host, options, samples_folder(&arena), error);
    bool opened = session.designer && run_in_background(&session, open_operands);
    enum session_end end = opened ? run_event_loop(&session) : SESSION_FAILED;
    bool may_commit = opened && is_running(session.designer) && !session.designer->runs->dry;
    /* Edits are kept before signals can end the program again. */
    if (session.designer)
        designer_wind_down(session.designer, 0);
    terminal_close(session.terminal);
    /* A thread that waits on a silent server cannot be stopped. Only a run that may be committing is waited for. */
    *is_stuck = session.designer && !may_commit && !designer_wind_down(session.designer, LAST_WAIT_MILLISECONDS);
    if (session.designer && !*is_stuck)
        designer_free(session.designer);
    surface_free(&session.surface);
    weir_arena_clear(&session.pasted);
    weir_arena_clear(&arena);
    return end;
}
