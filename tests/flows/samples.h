/* The samples, each copied into the fixture's folder. */
#pragma once

#include "support/testing.h"

/* Calls `visit` with each sample's file name, in a fresh copy of samples/. */
void for_each_sample(struct fixture *fixture, void (*visit)(struct fixture *fixture, const char *name));
/* The sample's text, with its large generators cut down to `max_rows`. It lives in the fixture's arena. */
const char *sample_scaled_down(struct fixture *fixture, const char *name, long max_rows);
