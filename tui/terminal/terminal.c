#include "terminal/terminal.h"

#include "terminal/terminal_input.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define MOUSE_ON "\033[?1002h\033[?1006h"
#define MOUSE_OFF "\033[?1006l\033[?1002l"
#define PASTE_ON "\033[?2004h"
#define PASTE_OFF "\033[?2004l"

enum { ESCAPE_MILLISECONDS = 20 };

static const int awaited_signals[] = {SIGWINCH, SIGTSTP, SIGCONT, SIGHUP, SIGINT, SIGTERM, SIGQUIT};
static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};

struct terminal {
    SCREEN *screen;
    FILE *input, *output;
    int signals;
    sigset_t earlier_mask;
    bool mouse;
    attr_t attributes[STYLE_COUNT];
    struct weir_text pasted;
};

/* All that the crash handler needs, since it can call nothing of ncurses. */
static struct {
    int input, output;
    struct termios modes;
    char sequence[256];
    struct sigaction earlier[NSIG];
} rescue;

static void send(const char *sequence)
{
    if (write(rescue.output, sequence, strlen(sequence)) < 0)
        return; /* the terminal is gone, which the next wait reports */
}

static void restore_and_crash(int number)
{
    send(rescue.sequence);
    tcsetattr(rescue.input, TCSANOW, &rescue.modes);
    sigaction(number, &rescue.earlier[number], NULL);
    raise(number);
}

static const char *capability(const char *name)
{
    const char *sequence = tigetstr(name);
    return sequence ? sequence : "";
}

static void prepare_rescue(void)
{
    snprintf(rescue.sequence, sizeof rescue.sequence, MOUSE_OFF PASTE_OFF "%s%s%s%s", capability("sgr0"),
             capability("cnorm"), capability("rmkx"), capability("rmcup"));
    for (size_t i = 0; i < WEIR_COUNT(crash_signals); i++)
        sigaction(crash_signals[i], &(struct sigaction){.sa_handler = restore_and_crash, .sa_flags = SA_ONSTACK},
                  &rescue.earlier[crash_signals[i]]);
}

static void follow_size(void)
{
    struct winsize size;
    if (ioctl(rescue.output, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, TRUE);
}

static void take_screen(const struct terminal *terminal)
{
    refresh();
    follow_size();
    send(terminal->mouse ? PASTE_ON MOUSE_ON : PASTE_ON);
}

static void give_screen_back(void)
{
    send(MOUSE_OFF PASTE_OFF);
    endwin();
}

/* Gives the terminal a descriptor of its own, and points the standard one at nothing: a flow that reads or writes
 * "-" must not take the keys or draw on the screen. */
static FILE *set_aside(int standard, const char *mode)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0)
        return NULL;
    FILE *stream = fdopen(fcntl(standard, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), mode);
    if (stream)
        dup2(nothing, standard);
    close(nothing);
    return stream;
}

static void put_back(FILE *stream, int standard)
{
    if (stream) {
        dup2(fileno(stream), standard);
        fclose(stream);
    }
}

static bool start_curses(struct terminal *terminal, struct weir_error *error)
{
    terminal->input = set_aside(STDIN_FILENO, "r");
    terminal->output = set_aside(STDOUT_FILENO, "w");
    if (!terminal->input || !terminal->output)
        return weir_fail(error, "cannot take over the terminal: %s", strerror(errno));
    rescue.input = fileno(terminal->input);
    rescue.output = fileno(terminal->output);
    setlocale(LC_CTYPE, "");
    tcgetattr(rescue.input, &rescue.modes);
    terminal->screen = newterm(NULL, terminal->output, terminal->input);
    if (terminal->screen && !*capability("cup")) {
        endwin();
        delscreen(terminal->screen);
        terminal->screen = NULL;
    }
    if (!terminal->screen)
        return weir_fail(error, "the designer cannot draw on a terminal of type \"%s\"; try TERM=xterm-256color",
                         getenv("TERM") ? getenv("TERM") : "");
    raw();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    typeahead(-1);
    set_escdelay(ESCAPE_MILLISECONDS);
    define_input_sequences();
    const char *no_colour = getenv("NO_COLOR");
    if (has_colors() && !(no_colour && *no_colour)) {
        start_color();
        use_default_colors();
    }
    return true;
}

static void release(struct terminal *terminal)
{
    put_back(terminal->input, STDIN_FILENO);
    put_back(terminal->output, STDOUT_FILENO);
    if (terminal->signals >= 0)
        close(terminal->signals);
    pthread_sigmask(SIG_SETMASK, &terminal->earlier_mask, NULL);
    weir_text_free(&terminal->pasted);
    weir_free(terminal);
}

struct terminal *terminal_open(struct weir_memory *memory, struct weir_error *error)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
        weir_fail(error, "the designer needs a terminal; `weir run FILE` runs a project without one");
        return NULL;
    }
    struct terminal *terminal = weir_alloc_zeroed(memory, 1, sizeof *terminal);
    if (!terminal)
        return NULL;
    terminal->pasted.memory = memory;
    sigset_t awaited;
    sigemptyset(&awaited);
    for (size_t i = 0; i < WEIR_COUNT(awaited_signals); i++)
        sigaddset(&awaited, awaited_signals[i]);
    pthread_sigmask(SIG_BLOCK, &awaited, &terminal->earlier_mask);
    terminal->signals = signalfd(-1, &awaited, SFD_NONBLOCK | SFD_CLOEXEC);
    if (terminal->signals < 0)
        weir_fail(error, "cannot wait for signals: %s", strerror(errno));
    if (terminal->signals < 0 || !start_curses(terminal, error)) {
        release(terminal);
        return NULL;
    }
    /* ncurses has installed handlers of its own, which would draw after the terminal is closed. */
    for (size_t i = 0; i < WEIR_COUNT(awaited_signals); i++)
        signal(awaited_signals[i], SIG_DFL);
    prepare_rescue();
    take_screen(terminal);
    return terminal;
}

static int next_signal(const struct terminal *terminal)
{
    struct signalfd_siginfo received;
    return read(terminal->signals, &received, sizeof received) == sizeof received ? (int)received.ssi_signo : 0;
}

void terminal_close(struct terminal *terminal)
{
    give_screen_back();
    delscreen(terminal->screen);
    for (size_t i = 0; i < WEIR_COUNT(crash_signals); i++)
        sigaction(crash_signals[i], &rescue.earlier[crash_signals[i]], NULL);
    while (next_signal(terminal))
        continue;
    release(terminal);
}

int terminal_colour_count(void)
{
    return COLORS;
}

struct area terminal_area(void)
{
    return (struct area){0, 0, COLS, LINES};
}

static short pair_of(enum style style)
{
    return (short)(COLORS ? style + 1 : 0);
}

void terminal_set_theme(struct terminal *terminal, const struct theme *theme)
{
    for (enum style style = 0; style < STYLE_COUNT; style++) {
        struct look look = theme->looks[style];
        if (COLORS)
            init_pair(pair_of(style), (short)look.foreground, (short)look.background);
        terminal->attributes[style] = (look.attributes & ATTRIBUTE_BOLD ? A_BOLD : 0) |
                                      (look.attributes & ATTRIBUTE_DIM ? A_DIM : 0) |
                                      (look.attributes & ATTRIBUTE_ITALIC ? A_ITALIC : 0) |
                                      (look.attributes & ATTRIBUTE_UNDERLINE ? A_UNDERLINE : 0) |
                                      (look.attributes & ATTRIBUTE_REVERSE ? A_REVERSE : 0);
    }
    clearok(curscr, TRUE);
}

void terminal_set_mouse(struct terminal *terminal, bool on)
{
    terminal->mouse = on;
    send(on ? MOUSE_ON : MOUSE_OFF);
}

void terminal_show(struct terminal *terminal, const struct surface *surface, struct caret caret)
{
    for (int y = 0; y < surface->height; y++) {
        for (int x = 0; x < surface->width; x++) {
            const struct screen_cell *cell = &surface->cells[y * surface->width + x];
            wchar_t characters[CELL_CHARACTERS + 1] = {0};
            for (size_t i = 0; i < CELL_CHARACTERS; i++)
                characters[i] = (wchar_t)cell->characters[i];
            cchar_t drawn;
            if (characters[0] &&
                setcchar(&drawn, characters, terminal->attributes[cell->style], pair_of(cell->style), NULL) == OK)
                mvadd_wch(y, x, &drawn);
        }
    }
    move(caret.y, caret.x);
    curs_set(caret.shown);
    refresh();
}

void terminal_suspend(struct terminal *terminal)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    give_screen_back();
    kill(0, SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    take_screen(terminal);
}

static struct event answer_signal(struct terminal *terminal, int number)
{
    if (number == SIGTSTP)
        terminal_suspend(terminal);
    else if (number == SIGWINCH || number == SIGCONT)
        follow_size();
    else
        return (struct event){.kind = EVENT_HANG_UP};
    return (struct event){.kind = EVENT_RESIZE};
}

struct event terminal_wait(struct terminal *terminal, int watched, int milliseconds)
{
    struct pollfd sources[] = {{terminal->signals, POLLIN, 0}, {rescue.input, POLLIN, 0}, {watched, POLLIN, 0}};
    struct event event = {0};
    /* ncurses may hold input that it has read ahead, which poll cannot see. */
    if (read_input(&event, &terminal->pasted) || poll(sources, WEIR_COUNT(sources), milliseconds) <= 0)
        return event;
    if (sources[0].revents)
        return answer_signal(terminal, next_signal(terminal));
    if (sources[1].revents & (POLLHUP | POLLERR | POLLNVAL))
        return (struct event){.kind = EVENT_HANG_UP};
    if (!read_input(&event, &terminal->pasted) && sources[2].revents)
        event.kind = EVENT_WATCHED;
    return event;
}

/* The terminal sent these to the other program too, and they were meant for it. */
static void discard_keyboard_signals(void)
{
    sigset_t typed;
    sigemptyset(&typed);
    sigaddset(&typed, SIGINT);
    sigaddset(&typed, SIGQUIT);
    while (sigtimedwait(&typed, NULL, &(struct timespec){0}) > 0)
        continue;
}

bool terminal_run_program(struct terminal *terminal, const char *command, const char *file, struct weir_error *error)
{
    struct weir_text line = {.memory = terminal->pasted.memory};
    weir_text_format(&line, "%s \"$1\"", command);
    char *arguments[] = {"sh", "-c", (char *)weir_text_string(&line), "sh", (char *)file, NULL};
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &terminal->earlier_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, rescue.input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, rescue.output, STDOUT_FILENO);
    give_screen_back();
    pid_t child;
    int status = 0, failure = posix_spawn(&child, "/bin/sh", &files, &attributes, arguments, environ);
    /* When the other program is suspended, so is this one, or the shell would never get the terminal back. */
    while (!failure && waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status))
        raise(SIGSTOP);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    weir_text_free(&line);
    discard_keyboard_signals();
    take_screen(terminal);
    if (failure)
        return weir_fail(error, "cannot start %s: %s", command, strerror(failure));
    return status == 0 || weir_fail(error, "%s did not succeed; set EDITOR to your editor's command", command);
}
