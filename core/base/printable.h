/* Showing any bytes safely, a character at a time. */
#pragma once

#include <stddef.h>

struct shown_character {
    char text[12];
    size_t consumed;
};

struct shown_character show_character(const char *bytes, size_t length);
