#include "base/file.h"
#include "base/host.h"

#include <string.h>

bool weir_file_load(struct weir_host *host, const char *path, size_t limit, struct weir_text *content,
                    struct weir_error *error)
{
    struct file *file = file_open(host, path, error);
    char block[16 * KILOBYTE];
    bool loaded = file != NULL;
    for (size_t got = sizeof block, total = 0; loaded && got == sizeof block; total += got) {
        loaded = file_read(file, block, sizeof block, &got, error);
        if (loaded && MAX(file_size(file), total + got) > limit)
            loaded = weir_fail(error, "%s is larger than the limit of %s", path, weir_size_label(limit).text);
        if (loaded)
            weir_text_append(content, block, got);
    }
    file_close(file);
    return loaded && !content->failed;
}

/* Takes the file, which may be NULL. */
static bool fill_and_commit(struct file *file, const char *bytes, size_t length, struct weir_error *error)
{
    bool stored =
        file && file_write(file, bytes, length, error) && file_prepare(file, error) && file_commit(file, error);
    file_close(file);
    return stored;
}

bool weir_file_store(struct weir_host *host, const char *path, const char *bytes, size_t length,
                     struct weir_error *error)
{
    return fill_and_commit(file_create_aside(host, path, error), bytes, length, error);
}

static bool check_content(struct weir_host *host, const char *path, const char *expected, struct weir_error *error)
{
    struct weir_text found = {.memory = &host->memory};
    bool is_expected = !weir_file_exists(path) || (weir_file_load(host, path, SIZE_MAX, &found, error) &&
                                                   (strcmp(weir_text_string(&found), expected) == 0 ||
                                                    weir_fail(error, "%s has changed since it was read", path)));
    weir_text_free(&found);
    return is_expected;
}

bool weir_file_update(struct weir_host *host, const char *path, const char *expected, const char *bytes, size_t length,
                      struct weir_error *error)
{
    struct file *file = file_create_aside(host, path, error);
    if (file && file_target(file)) {
        file_guard_target(file);
        if (!check_content(host, path, expected, error)) {
            file_close(file);
            return false;
        }
    }
    return fill_and_commit(file, bytes, length, error);
}

bool weir_file_can_be_stored(struct weir_host *host, const char *path, struct weir_error *error)
{
    /* Opening a pipe would end it for its reader. */
    if (path_is_stream(path))
        return true;
    struct file *file = file_create_aside(host, path, error);
    bool is_possible = file != NULL;
    file_close(file);
    return is_possible;
}
