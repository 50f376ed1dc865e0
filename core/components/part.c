/* The use of a part. The checker meets one only if project/parts.c could not put the part in its place. */
#include "plan/component.h"
#include "project/parts.h"

static bool check_part(struct check *check)
{
    const char *problem = weir_node_text(check->component->node, PART_PROBLEM_KEY);
    return check_problem(check, "path", "%s", problem ? problem : "a part cannot be used here");
}

const struct component_def part_component = {
    .type = {.name = "part",
             .title = "Part",
             .summary = "Uses a flow that is saved in a file of its own",
             .synonyms = "subflow, package part, mapplet, reuse",
             .manual = "Its first output is `NAME`, and any other is `NAME.OUTPUT`. See [Parts](parts.md).\n\n"
                       "```yaml\nbig: {type: part, inputs: [orders], path: large.yaml, parameters: {least: 100}}\n```",
             .order_rule = "Its components decide the order.",
             .group = WEIR_TRANSFORMATION,
             .properties = PROPERTIES(
                 PROPERTY(.key = "inputs", .kind = WEIR_PROPERTY_INPUTS,
                          .help = "What it reads: one for each of the part's inputs, in their order"),
                 PROPERTY(.key = "path", .kind = WEIR_PROPERTY_READ_PATH, .required = true, .help = "The part's file"),
                 PROPERTY(.key = "parameters", .kind = WEIR_PROPERTY_TEXT_MAP,
                          .help = "Values for the part's parameters; ${name} passes on one of the project's")),
             .outputs = OUTPUTS(MAIN_OUTPUT)},
    .check = check_part,
};
