/* What the rest of core needs of a project beyond its public face. */
#pragma once

#include "weir/project.h"

const struct weir_document *project_document(const struct weir_project *project);
/* Makes the caller one more owner, who frees it too. */
struct weir_document *project_share_document(const struct weir_project *project);
/* Another project with the same document, which later edits to this one do not reach. NULL when out of memory. */
struct weir_project *project_copy(const struct weir_project *project);
/* Takes the document over, and frees the one before it. */
void project_adopt(struct weir_project *project, struct weir_document *document);
