#include "designer/session.h"

#include "cli/command.h"
#include "designer/errand.h"
#include "designer/handlers.h"
#include "designer/model/paths.h"
#include "designer/model/samples.h"
#include "weir/workbooks.h"

#include <limits.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

enum { LAST_WAIT_MILLISECONDS = 1000 };

struct terminal_session {
    struct designer *designer;
    struct terminal *terminal;
    struct surface surface;
    struct errands errands;
    struct event event; /* that is being handled */
    int watcher, watch; /* on the project's folder, since editors replace a file rather than write to it */
    char watched_path[PATH_MAX];
};

static void *handle_event(void *context)
{
    struct terminal_session *session = context;
    designer_handle(session->designer, &session->event);
    return NULL;
}

static void handle(struct terminal_session *session, struct event event)
{
    session->event = event;
    errand_run(&session->errands, handle_event, session);
}

struct opening {
    struct designer *designer;
    const char *const *paths;
    size_t count;
    struct weir_error *error;
    bool succeeded;
};

static void *open_paths(void *context)
{
    struct opening *opening = context;
    opening->succeeded = designer_open(opening->designer, opening->paths, opening->count, opening->error);
    return NULL;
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
            touched |= change->len && strcmp(change->name, file_name_of(session->watched_path)) == 0;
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

static void draw(struct terminal_session *session)
{
    struct area screen = terminal_area();
    struct surface *surface = &session->surface;
    if ((surface->width == screen.width && surface->height == screen.height) ||
        surface_resize(surface, session->designer->memory, screen.width, screen.height))
        terminal_show(session->terminal, surface, designer_draw(session->designer, surface));
}

static enum session_end converse(struct terminal_session *session)
{
    struct designer *designer = session->designer;
    session->watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    apply_preferences(session);
    while (designer->request != REQUEST_QUIT) {
        watch_project(session);
        draw(session);
        struct event event = errands_next_event(&session->errands, session->watcher, designer_poll_timeout(designer));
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
                             size_t count, struct weir_error *error)
{
    struct weir_arena arena = {.memory = weir_host_memory(host)};
    struct terminal_session session = {.terminal = terminal_open(arena.memory, error)};
    if (!session.terminal)
        return SESSION_FAILED;
    session.surface.ascii = terminal_is_ascii();
    session.errands = (struct errands){.host = host, .terminal = session.terminal, .surface = &session.surface};
    session.designer =
        weir_workbooks_remember(host) ? designer_create(host, options, samples_folder(&arena), error) : NULL;
    struct opening opening = {session.designer, paths, count, error, false};
    if (session.designer)
        errand_run(&session.errands, open_paths, &opening);
    bool opened = opening.succeeded;
    enum session_end end = opened ? converse(&session) : SESSION_FAILED;
    bool may_commit = opened && is_running(session.designer) && !session.designer->runs.dry;
    /* Edits are kept before signals can end the program again. */
    if (session.designer)
        designer_wind_down(session.designer, 0);
    terminal_close(session.terminal);
    /* A thread that waits on a silent server cannot be stopped. Only a run that may be committing is waited for. */
    if (session.designer && !may_commit && !designer_wind_down(session.designer, LAST_WAIT_MILLISECONDS))
        _exit(end == SESSION_QUIT ? EXIT_OK : EXIT_INTERRUPTED);
    if (session.designer)
        designer_free(session.designer);
    weir_workbooks_forget(host);
    surface_free(&session.surface);
    weir_arena_clear(&session.errands.pasted);
    weir_arena_clear(&arena);
    return end;
}
