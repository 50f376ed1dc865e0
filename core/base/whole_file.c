#include "base/file.h"
#include "base/host.h"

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

bool weir_file_store(struct weir_host *host, const char *path, const char *bytes, size_t length,
                     struct weir_error *error)
{
    struct file *file = file_create_aside(host, path, error);
    bool stored =
        file && file_write(file, bytes, length, error) && file_prepare(file, error) && file_commit(file, error);
    file_close(file);
    return stored;
}
