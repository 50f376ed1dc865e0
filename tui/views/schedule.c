#include "views/schedule.h"

#include "weir/files.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./=:+,"

enum { ARGUMENTS = 4 };

/* Both take single quotes. Inside them cron still ends a line at %, and systemd reads %, $ and backslashes. */
static void add_word(struct weir_text *text, const char *word, bool for_cron)
{
    const char *quote = *word && !word[strspn(word, PLAIN)] ? "" : "'";
    weir_text_add(text, quote);
    for (; *word; word++) {
        if (for_cron && (*word == '\'' || *word == '%'))
            weir_text_format(text, "'\\%c'", *word);
        else if (!for_cron && strchr("%$\\'", *word))
            weir_text_format(text, "%c%c", *word == '\'' ? '\\' : *word, *word);
        else
            weir_text_append(text, iscntrl((unsigned char)*word) ? "?" : word, 1);
    }
    weir_text_add(text, quote);
}

static void add_command(struct weir_text *text, const char *const *arguments, bool for_cron)
{
    char program[PATH_MAX];
    add_word(text, realpath("/proc/self/exe", program) ? program : "weir", for_cron);
    weir_text_add(text, " run");
    for (size_t i = 0; i < ARGUMENTS; i++) {
        if (!arguments[i])
            continue;
        weir_text_add(text, " ");
        add_word(text, arguments[i], for_cron);
    }
}

void schedule_describe(struct weir_text *text, const struct weir_plan *plan, const char *path, const char *job)
{
    char environment[PATH_MAX];
    const char *arguments[ARGUMENTS] = {path, job, "--env",
                                        plan->environment ? realpath(plan->environment->path, environment) : NULL};
    const char *file = weir_path_base_name(path);
    struct weir_label unit = weir_label_format("weir-%.*s", (int)strcspn(job ? job : file, "."), job ? job : file);
    if (!arguments[3])
        arguments[2] = NULL;
    for (char *next = unit.text; *next; next++)
        if (!isalnum((unsigned char)*next) && *next != '_')
            *next = '-';
    weir_text_add(text, "# cron, at 02:00 each day: add this line with `crontab -e`\n0 2 * * * ");
    add_command(text, arguments, true);
    weir_text_format(
        text, "\n\n# systemd: ~/.config/systemd/user/%s.service\n[Service]\nType=oneshot\nExecStart=", unit.text);
    add_command(text, arguments, false);
    weir_text_format(text,
                     "\n\n# ~/.config/systemd/user/%s.timer\n[Timer]\nOnCalendar=02:00\nPersistent=true\n"
                     "[Install]\nWantedBy=timers.target\n\n"
                     "# Then: systemctl --user enable --now %s.timer; loginctl enable-linger\n"
                     "# Neither sees your shell's variables, so give them any that hold a password.\n",
                     unit.text, unit.text);
}
