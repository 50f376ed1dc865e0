/* For terminal.c: reading what ncurses has. */
#pragma once

#include "terminal/input.h"

/* Teaches ncurses the sequences that terminal descriptions often lack. */
void define_input_sequences(void);
/* Never waits for a key to begin. Gives false when there is no more input. `pasted` holds a paste's text. */
bool read_input(struct event *event, struct weir_text *pasted);
