#include "designer/model/samples.h"
#include "designer/model/state_files.h"
#include "views/nullable_text.h"

#include "weir/files.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *samples_folder(struct weir_arena *arena)
{
    static const char *const places[] = {"../share/weir/samples", "../samples"};
    char program[PATH_MAX], folder[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return NULL;
    for (size_t i = 0; i < WEIR_COUNT(places); i++)
        if (realpath(path_from(arena, folder_of(arena, program), places[i]), folder))
            return copy_or_null(arena, folder);
    return NULL;
}

const char *sample_title(struct weir_host *host, const char *path, struct weir_arena *arena)
{
    const char *text = read_state_file(host, path, arena);
    if (!text || text[0] != '#')
        return "";
    text += strspn(text, "# ");
    return weir_format(arena, "%.*s", (int)strcspn(text, "\r\n"), text);
}

static bool copy_missing(struct weir_host *host, const char *from, const char *to, struct weir_arena *arena,
                         struct weir_error *error)
{
    if (!is_folder(from)) {
        struct weir_text text = {.memory = arena->memory};
        bool copied = weir_file_exists(to) || (load_text_file(host, from, &text, error) &&
                                               weir_file_store(host, to, weir_text_string(&text), text.length, error));
        weir_text_free(&text);
        return copied;
    }
    if (mkdir(to, S_IRWXU) != 0 && errno != EEXIST)
        return weir_fail(error, "cannot make the folder %s: %s", to, strerror(errno));
    struct file_names files = list_folder(arena, from);
    for (size_t i = 0; i < files.count; i++)
        if (!copy_missing(host, path_from(arena, from, files.names[i]), path_from(arena, to, files.names[i]), arena,
                          error))
            return false;
    return true;
}

const char *writable_sample(struct weir_host *host, const char *path, struct weir_arena *arena,
                            struct weir_error *error)
{
    const char *folder = folder_of(arena, path);
    /* Even root should not write among installed files. */
    if (access(folder, W_OK) == 0 && !strstr(folder, "/share/weir/"))
        return path;
    const char *copy = state_file(arena, "samples", error);
    return copy && copy_missing(host, folder, copy, arena, error) ? path_from(arena, copy, weir_path_base_name(path))
                                                                  : NULL;
}
