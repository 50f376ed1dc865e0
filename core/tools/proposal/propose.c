#include "weir/propose.h"

#include "io/files/source_files.h"
#include "io/table/proposer.h"
#include "plan/registry.h"

static const struct component_def *source_for(struct weir_host *host, const struct source_files *files,
                                              const struct weir_node *given)
{
    const struct component_def *general = component_def_find(weir_node_text(given, "type"));
    if (general && general->propose)
        return general;
    for (const struct component_def *const *def = all_components; *def; def++) {
        if ((*def)->propose && !(*def)->recognizes_file)
            general = *def;
        else if ((*def)->propose && !files->is_pipe && (*def)->recognizes_file(host, files->paths[0]))
            return *def;
    }
    return general;
}

bool weir_propose(struct weir_host *host, const char *path, const struct weir_node *given,
                  const struct weir_check_options *options, struct weir_proposal *proposal, struct weir_error *error)
{
    struct weir_arena scratch = {.memory = weir_host_memory(host)};
    struct source_files files;
    *proposal = (struct weir_proposal){.arena.memory = scratch.memory};
    *error = (struct weir_error){0};
    bool fine = source_files_find(&files, path, path, &scratch, error) &&
                (!files.is_missing || weir_fail(error, "there is no file %s", path));
    const struct component_def *def = fine ? source_for(host, &files, given) : NULL;
    const char *type = proposal->component_type = def ? def->type.name : NULL;
    fine = def &&
           (!files.is_pipe || weir_fail(error, "%s can be read only once, so declare its columns yourself", path)) &&
           def->propose(&(struct proposer){.proposal = proposal,
                                           .given = {given, def->type.properties},
                                           .options = options,
                                           .scratch = &scratch},
                        files.paths[0], error) &&
           !scratch.exhausted && !proposal->arena.exhausted;
    weir_arena_clear(&scratch);
    if (!fine) {
        weir_proposal_free(proposal);
        proposal->component_type = type;
    }
    return fine;
}

void weir_proposal_free(struct weir_proposal *proposal)
{
    weir_arena_clear(&proposal->arena);
    *proposal = (struct weir_proposal){0};
}
