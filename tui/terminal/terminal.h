/* The only part that touches the terminal: it copies a surface there, and turns input into events. */
#pragma once

#include "terminal/input.h"
#include "terminal/theme.h"

struct terminal;

/* Open it before starting any thread, since it takes over signals. There is one at a time. Until it is closed, a
 * crash or a suspension restores the terminal first. */
struct terminal *terminal_open(struct weir_memory *memory, struct weir_error *error);
void terminal_close(struct terminal *terminal);

/* 0 under NO_COLOR. */
int terminal_colour_count(void);
struct area terminal_area(void);
void terminal_set_theme(struct terminal *terminal, const struct theme *theme);
void terminal_set_mouse(struct terminal *terminal, bool on);

void terminal_show(struct terminal *terminal, const struct surface *surface, struct caret caret);
/* Sleeps until something happens, for at most `milliseconds` unless that is negative. `watched` may be -1. */
struct event terminal_wait(struct terminal *terminal, int watched, int milliseconds);

void terminal_suspend(struct terminal *terminal);
/* Gives the terminal to `command`, a line for the shell, with `file` as its last argument. */
bool terminal_run_program(struct terminal *terminal, const char *command, const char *file, struct weir_error *error);
