/* Getting about in panes and dialogs, by key and by mouse. */
#pragma once

#include "designer/shell/shell.h"

void handle_mouse(struct designer *designer, const struct event *event);

/* For the top dialog. */
void scroll_dialog(struct designer *designer, int rows);
void edit_text(struct designer *designer, int command);
void complete_text(struct designer *designer);
