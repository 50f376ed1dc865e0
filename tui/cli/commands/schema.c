#include "cli/command.h"

#include "weir/json_schema.h"

static enum exit_status print_schema(struct invocation *call)
{
    struct weir_text text = {.memory = weir_host_memory(call->host)};
    weir_json_schema(&text);
    enum exit_status status = print_text(&text);
    weir_text_free(&text);
    return status;
}

const struct command schema_command = {
    .name = "schema",
    .operands = "",
    .summary = "Print the project file's JSON Schema, for editors",
    .examples = "weir schema > weir.schema.json",
    .run = print_schema,
};
