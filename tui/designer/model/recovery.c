#include "designer/model/recovery.h"
#include "designer/model/state_files.h"
#include "views/nullable_text.h"

#include "weir/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

/* A file's first line, which ends with a hash of the text that the edits were made to. */
#define HEADING "# unsaved edits to "

/* How many sets of unsaved edits one project can have. */
enum { SLOTS = 64 };

static uint64_t hash_of(const char *text)
{
    return XXH3_64bits(text, strlen(text));
}

static const char *heading_for(struct weir_arena *arena, const struct workspace *workspace)
{
    return weir_format(arena, HEADING "%016" PRIx64 "\n", hash_of(text_or(workspace->on_disk, "")));
}

static const char *slot_path(struct weir_arena *arena, const struct workspace *workspace, int slot,
                             struct weir_error *error)
{
    uint64_t project = hash_of(absolute_path(arena, workspace_path(workspace)));
    return state_file(
        arena,
        weir_format(arena, "unsaved-%016" PRIx64 "%s.yaml", project, slot ? weir_format(arena, "-%d", slot) : ""),
        error);
}

/* Each update replaces the file, so its lock is a byte of another, chosen by its name. Where the file system has no
 * locks, every file counts as free. */
static bool take(struct recovery *recovery, const char *path, struct weir_arena *arena)
{
    struct flock byte = {.l_type = F_WRLCK, .l_start = (off_t)(hash_of(weir_path_base_name(path)) >> 2), .l_len = 1};
    int lock = open(weir_format(arena, "%s/locks", folder_of(arena, path)), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    *recovery = (struct recovery){.path = weir_copy_text(arena->memory, path), .lock = lock};
    if (recovery->path && (fcntl(lock, F_OFD_SETLK, &byte) == 0 || errno != EAGAIN))
        return true;
    if (!recovery->path)
        close(lock);
    recovery_release(recovery);
    return false;
}

void recovery_release(struct recovery *recovery)
{
    if (recovery->path)
        close(recovery->lock);
    weir_free(recovery->path);
    *recovery = (struct recovery){0};
}

void recovery_discard(struct recovery *recovery)
{
    if (recovery->path)
        unlink(recovery->path);
    recovery_release(recovery);
}

static bool take_empty_slot(struct workspace *workspace, struct weir_arena *arena, struct weir_error *error)
{
    for (int slot = 0; slot < SLOTS; slot++) {
        const char *path = slot_path(arena, workspace, slot, error);
        if (!path)
            return false;
        if (take(&workspace->recovery, path, arena) && !weir_file_exists(path))
            return true;
        recovery_release(&workspace->recovery);
    }
    return weir_fail(error, "%d sets of unsaved edits to this project are kept already", SLOTS);
}

bool recovery_update(struct workspace *workspace, struct weir_error *error)
{
    if (!workspace_is_edited(workspace)) {
        recovery_discard(&workspace->recovery);
        return true;
    }
    struct weir_arena arena = {.memory = weir_host_memory(workspace->host)};
    const char *text =
        weir_format(&arena, "%s%s", heading_for(&arena, workspace), weir_project_text(workspace->project));
    bool kept = !arena.exhausted && weir_project_may_be_copied(workspace->project, error) &&
                (workspace->recovery.path || take_empty_slot(workspace, &arena, error)) &&
                weir_file_store(workspace->host, workspace->recovery.path, text, strlen(text), error);
    weir_arena_clear(&arena);
    return kept;
}

struct recovered_edits recovery_find(struct workspace *workspace, struct weir_arena *arena)
{
    struct weir_error ignored;
    for (int slot = 0; slot < SLOTS; slot++) {
        const char *path = slot_path(arena, workspace, slot, &ignored);
        recovery_release(&workspace->offered);
        if (!path || !weir_file_exists(path) || !take(&workspace->offered, path, arena))
            continue;
        const char *kept = read_state_file(workspace->host, path, arena);
        if (!kept)
            continue;
        const char *text = weir_starts_with(kept, HEADING) && strchr(kept, '\n') ? strchr(kept, '\n') + 1 : kept;
        if (same_text(text, workspace->on_disk))
            recovery_discard(&workspace->offered);
        else if (!same_text(text, weir_project_text(workspace->project)))
            return (struct recovered_edits){text, workspace->on_disk &&
                                                      !weir_starts_with(kept, heading_for(arena, workspace))};
    }
    recovery_release(&workspace->offered);
    return (struct recovered_edits){0};
}
