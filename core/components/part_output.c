/* Where rows leave a part. It is checked only when the part is opened alone. */
#include "plan/component.h"

static bool check_part_output(struct check *check)
{
    return !check->about_to_run || check_problem(check, NULL, "a part's rows go nowhere; run a flow that uses it");
}

const struct component_def part_output_component = {
    .type = {.name = "part_output",
             .title = "Part Output",
             .summary = "Makes rows an output of a part",
             .manual = "The output has this component's name. The first in the [part](parts.md) is its main one.\n\n"
                       "```yaml\nsmaller: {type: part_output, input: size.default}\n```",
             .order_rule = "Keeps the order.",
             .group = WEIR_DESTINATION,
             .properties = PROPERTIES(&input_property)},
    .check = check_part_output,
};
