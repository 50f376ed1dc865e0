/* What the editor needs of a project beyond its public face. */
#pragma once

#include "weir/project.h"

const struct weir_document *project_document(const struct weir_project *project);
/* Takes the document over, and frees the one before it. */
void project_adopt(struct weir_project *project, struct weir_document *document);
