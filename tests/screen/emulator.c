#include "screen/emulator.h"

#include "terminal/surface.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <utf8proc.h>
#include <utmp.h>

enum { PATIENCE_SECONDS = 20, LOOK_MILLISECONDS = 10 };

static void send_to_program(const char *bytes, size_t length, void *user)
{
    const struct emulator *emulator = user;
    assert_int_equal(write(emulator->master, bytes, length), length);
}

static int note_property(VTermProp property, VTermValue *value, void *user)
{
    struct emulator *emulator = user;
    if (property == VTERM_PROP_ALTSCREEN)
        emulator->on_alternate_screen = value->boolean;
    if (property == VTERM_PROP_CURSORVISIBLE)
        emulator->shows_cursor = value->boolean;
    if (property == VTERM_PROP_MOUSE)
        emulator->reports_mouse = value->number != VTERM_PROP_MOUSE_NONE;
    return 1;
}

static void become_program(const struct emulator *emulator, const char *command)
{
    struct fixture *fixture = emulator->fixture;
    static const char *const unwanted[] = {"NO_COLOR", "LINES",    "COLUMNS",     "VISUAL",
                                           "LANG",     "LC_CTYPE", "WEIR_HISTORY"};
    for (size_t i = 0; i < WEIR_COUNT(unwanted); i++)
        unsetenv(unwanted[i]);
    setenv("TERM", "xterm-256color", true);
    setenv("LC_ALL", "C.UTF-8", true);
    setenv("XDG_STATE_HOME", weir_arena_format(&fixture->arena, "%s/.state", fixture->folder), true);
    setenv("XDG_CONFIG_HOME", weir_arena_format(&fixture->arena, "%s/.config", fixture->folder), true);
    int folder_length = (int)(strrchr(WEIR_PROGRAM, '/') - WEIR_PROGRAM);
    setenv("PATH", weir_arena_format(&fixture->arena, "%.*s:%s", folder_length, WEIR_PROGRAM, getenv("PATH")), true);
    close(emulator->master);
    login_tty(emulator->slave);
    execl("/bin/sh", "sh", "-c", weir_arena_format(&fixture->arena, "exec %s", command), NULL);
    _exit(127);
}

void emulator_start(struct emulator *emulator, struct fixture *fixture, int width, int height, const char *command)
{
    static const VTermScreenCallbacks callbacks = {.settermprop = note_property};
    *emulator =
        (struct emulator){.fixture = fixture, .terminal = vterm_new(height, width), .text.memory = fixture->memory};
    vterm_set_utf8(emulator->terminal, true);
    vterm_output_set_callback(emulator->terminal, send_to_program, emulator);
    emulator->screen = vterm_obtain_screen(emulator->terminal);
    vterm_screen_set_callbacks(emulator->screen, &callbacks, emulator);
    vterm_screen_enable_altscreen(emulator->screen, true);
    vterm_screen_reset(emulator->screen, true);
    struct winsize size = {.ws_row = (unsigned short)height, .ws_col = (unsigned short)width};
    assert_int_equal(openpty(&emulator->master, &emulator->slave, NULL, NULL, &size), 0);
    fcntl(emulator->master, F_SETFD, FD_CLOEXEC);
    tcgetattr(emulator->slave, &emulator->first_modes);
    emulator->child = fork();
    assert_true(emulator->child >= 0);
    if (emulator->child == 0)
        become_program(emulator, command);
}

void emulator_hang_up(struct emulator *emulator)
{
    if (emulator->master < 0)
        return;
    close(emulator->master);
    close(emulator->slave);
    emulator->master = emulator->slave = -1;
}

void emulator_stop(struct emulator *emulator)
{
    if (!emulator->terminal)
        return;
    if (emulator->child) {
        kill(emulator->child, SIGKILL);
        waitpid(emulator->child, NULL, 0);
    }
    emulator_hang_up(emulator);
    vterm_free(emulator->terminal);
    weir_text_free(&emulator->text);
    *emulator = (struct emulator){0};
}

void emulator_press(struct emulator *emulator, uint32_t key)
{
    static const struct {
        uint32_t key;
        VTermKey named;
        VTermModifier modifier;
    } named_keys[] = {
        {PRESS_UP, VTERM_KEY_UP, VTERM_MOD_NONE},          {PRESS_SHIFT_UP, VTERM_KEY_UP, VTERM_MOD_SHIFT},
        {PRESS_DOWN, VTERM_KEY_DOWN, VTERM_MOD_NONE},      {PRESS_SHIFT_DOWN, VTERM_KEY_DOWN, VTERM_MOD_SHIFT},
        {PRESS_LEFT, VTERM_KEY_LEFT, VTERM_MOD_NONE},      {PRESS_SHIFT_LEFT, VTERM_KEY_LEFT, VTERM_MOD_SHIFT},
        {PRESS_RIGHT, VTERM_KEY_RIGHT, VTERM_MOD_NONE},    {PRESS_SHIFT_RIGHT, VTERM_KEY_RIGHT, VTERM_MOD_SHIFT},
        {PRESS_PAGE_UP, VTERM_KEY_PAGEUP, VTERM_MOD_NONE}, {PRESS_PAGE_DOWN, VTERM_KEY_PAGEDOWN, VTERM_MOD_NONE},
        {PRESS_HOME, VTERM_KEY_HOME, VTERM_MOD_NONE},      {PRESS_END, VTERM_KEY_END, VTERM_MOD_NONE},
        {PRESS_DELETE, VTERM_KEY_DEL, VTERM_MOD_NONE},     {PRESS_SHIFT_TAB, VTERM_KEY_TAB, VTERM_MOD_SHIFT},
        {PRESS_F1, VTERM_KEY_FUNCTION(1), VTERM_MOD_NONE},
    };
    for (size_t i = 0; i < WEIR_COUNT(named_keys); i++) {
        if (named_keys[i].key == key) {
            vterm_keyboard_key(emulator->terminal, named_keys[i].named, named_keys[i].modifier);
            return;
        }
    }
    uint8_t bytes[4];
    send_to_program((const char *)bytes, (size_t)utf8proc_encode_char((int32_t)key, bytes), emulator);
}

void emulator_paste(struct emulator *emulator, const char *text)
{
    vterm_keyboard_start_paste(emulator->terminal);
    send_to_program(text, strlen(text), emulator);
    vterm_keyboard_end_paste(emulator->terminal);
}

void emulator_mouse(struct emulator *emulator, int x, int y, int button, bool pressed)
{
    vterm_mouse_move(emulator->terminal, y, x, VTERM_MOD_NONE);
    vterm_mouse_button(emulator->terminal, button, pressed, VTERM_MOD_NONE);
}

void emulator_resize(struct emulator *emulator, int width, int height)
{
    struct winsize size = {.ws_row = (unsigned short)height, .ws_col = (unsigned short)width};
    vterm_set_size(emulator->terminal, height, width);
    assert_int_equal(ioctl(emulator->master, TIOCSWINSZ, &size), 0);
}

bool emulator_read(struct emulator *emulator, int milliseconds)
{
    /* libvterm drops a character that is split between two writes, so the tail waits for the rest. */
    char bytes[1 << 16];
    size_t length = 0;
    struct pollfd output = {emulator->master, POLLIN, 0};
    while (length < sizeof bytes &&
           poll(&output, 1, length ? ((unsigned char)bytes[length - 1] >= 0x80) * 100 : milliseconds) > 0) {
        ssize_t count = read(emulator->master, bytes + length, sizeof bytes - length);
        if (count <= 0)
            break;
        length += (size_t)count;
    }
    for (size_t i = 0; i < length; i++)
        emulator->sent_non_ascii |= (unsigned char)bytes[i] >= 0x80;
    vterm_input_write(emulator->terminal, bytes, length);
    return length > 0;
}

bool emulator_await(struct emulator *emulator, bool (*holds)(struct emulator *, const char *), const char *argument)
{
    for (time_t deadline = time(NULL) + PATIENCE_SECONDS; !holds(emulator, argument);) {
        if (time(NULL) > deadline)
            return false;
        emulator_read(emulator, LOOK_MILLISECONDS);
    }
    return true;
}

bool emulator_shows(struct emulator *emulator, const char *text)
{
    return strstr(emulator_text(emulator), text) != NULL;
}

bool emulator_has_ended(struct emulator *emulator, const char *unused)
{
    (void)unused;
    if (emulator->child && waitpid(emulator->child, &emulator->status, WNOHANG) == emulator->child)
        emulator->child = 0;
    return !emulator->child;
}

VTermScreenCell emulator_cell(struct emulator *emulator, int x, int y)
{
    VTermScreenCell cell;
    vterm_screen_get_cell(emulator->screen, (VTermPos){.row = y, .col = x}, &cell);
    return cell;
}

const char *emulator_text(struct emulator *emulator)
{
    int width, height;
    vterm_get_size(emulator->terminal, &height, &width);
    weir_text_truncate(&emulator->text, 0);
    for (int y = 0; y < height; y++) {
        char line[4096];
        size_t length = vterm_screen_get_text(emulator->screen, line, sizeof line, (VTermRect){y, y + 1, 0, width});
        while (length && line[length - 1] == ' ')
            length--;
        weir_text_format(&emulator->text, "%.*s\n", (int)length, line);
    }
    return weir_text_string(&emulator->text);
}

bool emulator_find(struct emulator *emulator, const char *text, int *x, int *y)
{
    const char *line = emulator_text(emulator), *found = strstr(line, text);
    if (!found)
        return false;
    for (*y = 0; strchr(line, '\n') < found; ++*y)
        line = strchr(line, '\n') + 1;
    *x = text_width(weir_arena_copy(&emulator->fixture->arena, line, (size_t)(found - line)));
    return true;
}

bool emulator_is_restored(struct emulator *emulator, const char *unused)
{
    (void)unused;
    struct termios modes;
    tcgetattr(emulator->master, &modes);
    return !emulator->on_alternate_screen && !emulator->reports_mouse && emulator->shows_cursor &&
           modes.c_lflag == emulator->first_modes.c_lflag && modes.c_iflag == emulator->first_modes.c_iflag &&
           modes.c_oflag == emulator->first_modes.c_oflag;
}
