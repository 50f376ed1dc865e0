/* The message of a log or fail task. */
#include "run/runner.h"

const struct weir_property message_property = {.key = "message",
                                               .kind = WEIR_PROPERTY_TEMPLATE,
                                               .required = true,
                                               .help = "The text, with each ${name} filled in"};

bool check_message(struct check *check)
{
    check->component->detail = setting_text(&check->settings, message_property.key);
    return true;
}

const char *attempt_message(struct attempt *attempt, struct weir_error *error)
{
    return plan_expand(attempt->settings.plan, setting_text(&attempt->settings, message_property.key), EXPAND_MESSAGE,
                       &attempt->arena, error);
}
