#include "reference/reference_page.h"

#include "weir/catalog.h"

#include <inttypes.h>

static const char *const group_titles[] = {
    [WEIR_SOURCE] = "Sources", [WEIR_TRANSFORMATION] = "Transformations", [WEIR_DESTINATION] = "Destinations"};

static void add_cell_text(struct weir_text *page, const char *text)
{
    for (; *text; text++) {
        weir_text_add(page, *text == '|' ? "\\" : "");
        weir_text_append(page, *text == '\n' ? " " : text, 1);
    }
}

static void add_values(struct weir_text *page, const struct weir_property *property)
{
    const struct weir_property_form *form = weir_property_form(property->kind);
    if (!form->wording) {
        for (const char *const *choice = property->choices; *choice; choice++)
            weir_text_format(page, "%s`%s`", choice == property->choices ? "" : ", ", *choice);
        return;
    }
    weir_text_add(page, form->wording);
    if (form->has_range && property->min > INT32_MIN)
        weir_text_format(page, " from %" PRId64, property->min);
    if (form->has_range && property->max && property->max < INT32_MAX)
        weir_text_format(page, " to %s", weir_count_label((uint64_t)property->max).text);
}

static void add_properties(struct weir_text *page, const struct weir_property *const *properties)
{
    if (!properties || !*properties)
        return;
    weir_text_add(page, "\n| key | value | default | meaning |\n| --- | --- | --- | --- |\n");
    for (; *properties; properties++) {
        const struct weir_property *property = *properties;
        weir_text_format(page, "| `%s` | ", property->key);
        add_values(page, property);
        weir_text_add(page, property->required ? " | required" : " | ");
        if (property->default_value && *property->default_value) {
            weir_text_add(page, "`");
            add_cell_text(page, property->default_value);
            weir_text_add(page, "`");
        }
        weir_text_add(page, " | ");
        add_cell_text(page, property->help);
        weir_text_add(page, " |\n");
    }
}

static void add_outputs(struct weir_text *page, const struct weir_component_type *type)
{
    const char *const opening = "- Outputs: ", *separator = opening;
    for (const struct weir_property *const *property = type->properties; *property; property++) {
        if (!(*property)->names_outputs)
            continue;
        weir_text_format(page, "%sone for each of `%s`", separator, (*property)->key);
        separator = ", ";
    }
    for (const struct weir_port *port = type->outputs; port && port->name; port++) {
        weir_text_format(page, "%s`%s`", separator, port->name);
        if (port->redirected_by)
            weir_text_format(page, " (with `%s: redirect`)", port->redirected_by);
        separator = ", ";
    }
    weir_text_add(page, separator == opening ? "" : "\n");
}

static void add_component(struct weir_text *page, const struct weir_component_type *type)
{
    weir_text_format(page, "\n### %s\n\n**%s.** %s.\n\n- Class: %s\n", type->name, type->title, type->summary,
                     weir_blocking_name(type->blocking));
    add_outputs(page, type);
    if (type->order_rule)
        weir_text_format(page, "- Order: %s\n", type->order_rule);
    add_properties(page, type->properties);
}

static void add_manual(struct weir_text *page, const char *manual)
{
    weir_text_format(page, "\n%s", manual);
    while (page->length && page->bytes[page->length - 1] == '\n')
        weir_text_truncate(page, page->length - 1);
    weir_text_add(page, "\n");
}

static void add_contents(struct weir_text *page)
{
    const struct weir_component_type *type;
    const struct weir_connection_type *connection;
    weir_text_add(page, "| type | does |\n| --- | --- |\n");
    for (size_t i = 0; (type = weir_component_type_at(i)); i++)
        weir_text_format(page, "| [`%s`](#%s) | %s |\n", type->name, type->name, type->summary);
    weir_text_add(page, "\n| task | does |\n| --- | --- |\n");
    for (size_t i = 0; (type = weir_task_type_at(i)); i++)
        weir_text_format(page, "| [`%s`](#%s-task) | %s |\n", type->name, type->name, type->summary);
    weir_text_add(page, "\n| connection type | is |\n| --- | --- |\n");
    for (size_t i = 0; (connection = weir_connection_type_at(i)); i++)
        weir_text_format(page, "| [`%s`](#%s) | %s |\n", connection->name, connection->name, connection->summary);
}

static void add_tasks(struct weir_text *page)
{
    weir_text_add(page, "\n## Keys of a job\n\nBeside `tasks`; see [Jobs](jobs.md):\n");
    add_properties(page, weir_job_properties);
    weir_text_add(page, "\n## Keys of every task\n\nBeside `type` and its own:\n");
    add_properties(page, weir_task_properties);
    weir_text_add(page, "\n## Tasks\n");
    const struct weir_component_type *type;
    for (size_t i = 0; (type = weir_task_type_at(i)); i++) {
        weir_text_format(page, "\n### %s task\n\n**%s.** %s.\n", type->name, type->title, type->summary);
        add_properties(page, type->properties);
        add_manual(page, type->manual);
    }
}

void write_reference_page(struct weir_text *page)
{
    weir_text_add(
        page,
        "<!-- Made from the descriptors in core/components, core/run/tasks and core/connections. To refresh it, run\n"
        "     WEIR_UPDATE=1 build/tests/reference_test -->\n\n"
        "# Components and connections\n\n"
        "Every key that a [project file](project-file.md) can hold. The first output listed is a "
        "component's main one.\n\n");
    add_contents(page);
    weir_text_add(page, "\n## Keys of a flow\n\nBeside `components`:\n");
    add_properties(page, weir_flow_properties);
    weir_text_add(page, "\n## Keys of every component\n\nBeside `type` and its own:\n");
    add_properties(page, weir_common_properties);

    const struct weir_component_type *type;
    for (size_t i = 0; (type = weir_component_type_at(i)); i++) {
        if (i == 0 || type->group != weir_component_type_at(i - 1)->group)
            weir_text_format(page, "\n## %s\n", group_titles[type->group]);
        add_component(page, type);
        add_manual(page, type->manual);
    }
    add_tasks(page);

    const struct weir_connection_type *connection;
    weir_text_add(page, "\n## Connections\n");
    for (size_t i = 0; (connection = weir_connection_type_at(i)); i++) {
        weir_text_format(page, "\n### %s\n\n**%s.** %s.\n", connection->name, connection->title, connection->summary);
        add_properties(page, connection->properties);
        add_manual(page, connection->manual);
    }
}
