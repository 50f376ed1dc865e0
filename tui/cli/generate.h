/* The manual page and shell completions, made from the commands' tables. */
#pragma once

#include "weir/text.h"

void generate_manual(struct weir_text *text);
void generate_bash_completion(struct weir_text *text);
void generate_zsh_completion(struct weir_text *text);
