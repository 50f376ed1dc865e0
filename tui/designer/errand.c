#include "designer/errand.h"

#include "designer/model/background.h"
#include "weir/workbooks.h"

enum { UNNOTICED_MILLISECONDS = 250, LOOK_MILLISECONDS = 40 };

static void show_waiting(struct errands *errands, unsigned looks, bool is_stopping)
{
    struct area screen = terminal_area(), line = {0, screen.height - 1, screen.width, 1};
    struct surface *surface = errands->surface;
    if ((surface->width != screen.width || surface->height != screen.height) &&
        !surface_resize(surface, errands->pasted.memory, screen.width, screen.height))
        return;
    surface_fill(surface, line, STYLE_PLAIN);
    surface_format(surface, line, 1, 0, STYLE_WARNING, "%c %s", "|/-\\"[looks / 4 % 4],
                   is_stopping ? "Stopping…" : "Reading the sources…  ctrl-c stop");
    terminal_show(errands->terminal, surface, (struct caret){0});
}

/* Keeps it for later, unless it asks to stop; gives whether it does. */
static bool take_event(struct errands *errands, struct event event)
{
    errands->has_hung_up |= event.kind == EVENT_HANG_UP;
    if (errands->has_hung_up || (event.kind == EVENT_KEY && event.key == key_parse("ctrl-c")))
        return true;
    if (event.kind == EVENT_PASTE && !(event.pasted = weir_arena_text(&errands->pasted, event.pasted)))
        return false;
    if (event.kind != EVENT_NONE && errands->count < MAX_EVENTS_AHEAD)
        errands->events[errands->count++] = event;
    return false;
}

void errand_run(struct errands *errands, void *(*work)(void *context), void *context)
{
    pthread_t thread;
    errands->pasted.memory = weir_host_memory(errands->host);
    if (pthread_create(&thread, NULL, work, context) != 0) {
        work(context);
        return;
    }
    bool is_stopping = false;
    for (unsigned looks = 0; !thread_ends_within(thread, looks ? LOOK_MILLISECONDS : UNNOTICED_MILLISECONDS); looks++) {
        for (struct event event; !errands->has_hung_up && (event = terminal_wait(errands->terminal, -1, 0)).kind;)
            is_stopping |= take_event(errands, event);
        weir_workbooks_stop_reading(errands->host, is_stopping);
        if (!errands->has_hung_up)
            show_waiting(errands, looks, is_stopping);
    }
    weir_workbooks_stop_reading(errands->host, false);
    if (is_stopping)
        errands->next = errands->count;
}

struct event errands_next_event(struct errands *errands, int watched, int milliseconds)
{
    if (errands->has_hung_up)
        return (struct event){.kind = EVENT_HANG_UP};
    if (errands->next < errands->count)
        return errands->events[errands->next++];
    errands->next = errands->count = 0;
    weir_arena_clear(&errands->pasted);
    return terminal_wait(errands->terminal, watched, milliseconds);
}
