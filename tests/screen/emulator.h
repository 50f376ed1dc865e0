/* A program on a pseudo-terminal, with libvterm as the terminal. */
#pragma once

#include "support/testing.h"
#include "terminal/input.h"

#include <sys/types.h>
#include <termios.h>
#include <vterm.h>

struct emulator {
    struct fixture *fixture;
    VTerm *terminal;
    VTermScreen *screen;
    pid_t child; /* 0 once it has ended */
    int status;
    int master, slave;
    struct termios first_modes;
    bool on_alternate_screen, reports_mouse, shows_cursor, sent_non_ascii;
    struct weir_text text;
};

/* Runs a shell command with the built weir first on the PATH, and with state and settings in the fixture's folder. */
void emulator_start(struct emulator *emulator, struct fixture *fixture, int width, int height, const char *command);
/* Kills the program if it is still there. Accepts one that was never started. */
void emulator_stop(struct emulator *emulator);

void emulator_press(struct emulator *emulator, uint32_t key);
void emulator_paste(struct emulator *emulator, const char *text);
void emulator_mouse(struct emulator *emulator, int x, int y, int button, bool pressed);
void emulator_resize(struct emulator *emulator, int width, int height);
/* Closes the terminal under the program, as a dropped connection does. */
void emulator_hang_up(struct emulator *emulator);

/* Takes in what the program writes within that time; false if it wrote nothing. */
bool emulator_read(struct emulator *emulator, int milliseconds);
/* Reads until `holds`, and gives false if that takes too long. */
bool emulator_await(struct emulator *emulator, bool (*holds)(struct emulator *, const char *), const char *argument);
bool emulator_shows(struct emulator *emulator, const char *text);
bool emulator_has_ended(struct emulator *emulator, const char *unused);

/* The lines without their trailing spaces; valid until the next call. */
const char *emulator_text(struct emulator *emulator);
/* Where the text first stands. */
bool emulator_find(struct emulator *emulator, const char *text, int *x, int *y);
VTermScreenCell emulator_cell(struct emulator *emulator, int x, int y);
/* Whether the modes, the screen, the cursor and the mouse are as they were at the start. */
bool emulator_is_restored(struct emulator *emulator, const char *unused);
