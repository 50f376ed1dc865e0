/* The designer with tables on a PostgreSQL server, with no terminal. */
#include "designer/designer.h"
#include "support/postgres_server.h"

#include <stdlib.h>
#include <unistd.h>

/* A newline is Enter. After each key it waits for the server. */
static void type_keys(struct designer *designer, const char *keys)
{
    for (; *keys; keys++) {
        designer_handle(designer,
                        &(struct event){.kind = EVENT_KEY, .key = *keys == '\n' ? PRESS_ENTER : (uint32_t)*keys});
        while (designer->dialog && designer->dialog->waiting) {
            usleep(1000);
            designer_handle(designer, &(struct event){.kind = EVENT_NONE});
        }
    }
}

/* Opens a flow of one source, types the keys, and gives the project's text. */
static const char *design(struct fixture *fixture, const char *keys)
{
    const char *path = "flow.yaml";
    struct weir_error error = {0};
    setenv("XDG_STATE_HOME", fixture->folder, true);
    setenv("XDG_CONFIG_HOME", fixture->folder, true);
    write_file("in.csv", "CustomerId,FullName,City\n1,Ada,Oslo\n2,Bo,Rome\n");
    write_file(path, "weir: 1\nconnections:\n  store: {type: postgres}\nflows:\n  main:\n    components:\n"
                     "      in: {type: csv_source, path: in.csv, columns: {CustomerId: int}}\n");
    struct designer *designer = designer_create(fixture->host, &(struct weir_run_options){0}, NULL, &error);
    assert_true(designer && designer_open(designer, &path, 1, &error));
    type_keys(designer, keys);
    assert_null(designer->dialog);
    assert_int_equal(designer->workspace->plan->problem_count, 0);
    const char *text = weir_arena_text(&fixture->arena, weir_project_text(designer->workspace->project));
    designer_free(designer);
    return text;
}

static void a_lookup_fetches_its_columns(void **state)
{
    postgres_rows(*state, "create table regions(customer_id int, region text)");
    const char *text = design(*state, "alookup\nstore\nregions\n\n");
    assert_contains(text, "{CustomerId: customer_id}");
    assert_contains(text, "region: text");
}

static void the_wizard_builds_a_load_that_keeps_history(void **state)
{
    struct fixture *fixture = *state;
    postgres_rows(fixture, "create table dim(id serial, customer_id int, \"Full Name\" text, city text, valid_from "
                           "timestamptz(0), valid_to timestamptz(0), is_current boolean);"
                           "create unique index on dim(customer_id) where is_current");
    const char *text = design(fixture, "ascd\nstore\ndim\n\njjj\n1g\n");
    run_successfully(fixture, text, NULL);
    write_file("in.csv", "CustomerId,FullName,City\n1,Ada,Bonn\n2,Bob,Rome\n3,Cy,Lima\n");
    run_successfully(fixture, text, NULL);
    assert_string_equal(
        postgres_rows(fixture,
                      "select customer_id, \"Full Name\", city, is_current, valid_to is null from dim order by 1, 4"),
        "1|Ada|Oslo|f|f\n1|Ada|Bonn|t|t\n2|Bob|Rome|t|t\n3|Cy|Lima|t|t\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(a_lookup_fetches_its_columns),
                                       FIXTURE_TEST(the_wizard_builds_a_load_that_keeps_history)};
    return cmocka_run_group_tests(tests, postgres_server_start, postgres_server_stop);
}
