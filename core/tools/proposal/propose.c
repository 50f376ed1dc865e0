#include "weir/propose.h"

#include "io/files/source_files.h"
#include "io/table/proposer.h"
#include "io/xlsx/archive.h"
#include "io/xlsx/sheet_propose.h"

bool weir_propose(struct weir_host *host, const char *path, const struct weir_node *given,
                  struct weir_proposal *proposal, struct weir_error *error)
{
    struct weir_arena scratch = {.memory = weir_host_memory(host)};
    struct source_files files;
    *proposal = (struct weir_proposal){.arena.memory = scratch.memory};
    *error = (struct weir_error){0};
    bool fine = source_files_find(&files, path, 0, &scratch, error) &&
                (!files.is_missing || weir_fail(error, "there is no file %s", path));
    bool is_workbook = fine && !files.is_pipe && starts_like_workbook(host, files.paths[0]);
    const char *type = proposal->component_type = !fine ? NULL : is_workbook ? "xlsx_source" : "csv_source";
    fine = fine &&
           (!files.is_pipe || weir_fail(error, "%s can be read only once, so declare its columns yourself", path)) &&
           (is_workbook ? propose_sheet : propose_text)((struct proposer){proposal, given, .scratch = &scratch},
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
