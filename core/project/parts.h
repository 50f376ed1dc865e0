/* A part is a flow in a file of its own, which other flows use as if it were one component. Each use is replaced by the
 * part's components before anything is checked, so the checker and the engine meet only ordinary flows. */
#pragma once

#include "project/flow_draft.h"

/* Why a use could not be expanded. It then stays in its flow, with this as one more key. */
#define PART_PROBLEM_KEY "x-problem"
/* In the tree that results, a map whose keys are the files of all the parts. */
#define PART_FILES_KEY "x-part-files"

/* A project with the same text, whose tree has the parts in place. It is only for reading. NULL when out of memory. */
struct weir_project *project_with_parts(const struct weir_project *project);

/* A plan names what lies inside a part, and an edit must name the use. This gives `from` as the file would write it. */
const char *written_output(struct flow_draft *flow, const char *from);
/* If the reader lies in a part, these become the use and its input. */
void find_written_input(struct flow_draft *flow, const char **reader, size_t *input);
/* Whether anything mentions the parameter. A replacement is put in its place. */
bool follow_parameter(struct draft *draft, const char *name, const char *replacement);
