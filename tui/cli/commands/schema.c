#include "cli/command.h"

#include "weir/json_schema.h"

static enum exit_status print_schema(struct invocation *call)
{
    weir_json_schema(&call->output);
    return print_output(call);
}

const struct command schema_command = {
    .name = "schema",
    .operands = "",
    .summary = "Print the project file's JSON Schema, for editors",
    .examples = "weir schema > weir.schema.json",
    .run = print_schema,
};
