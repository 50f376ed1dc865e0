#include "project/passwords.h"
#include "project/place.h"
#include "project/project_document.h"
#include "weir/files.h"

#include <string.h>

struct weir_project {
    struct weir_host *host;
    char *path;
    struct weir_document *document;
};

/* Takes the document, even on failure. */
static struct weir_project *wrap(struct weir_host *host, const char *path, struct weir_document *document)
{
    struct weir_project *project = document ? weir_alloc(weir_host_memory(host), sizeof *project) : NULL;
    if (!project) {
        weir_document_free(document);
        return NULL;
    }
    *project = (struct weir_project){host, weir_copy_text(weir_host_memory(host), path), document};
    if (project->path)
        return project;
    weir_project_free(project);
    return NULL;
}

struct weir_document *project_share_document(const struct weir_project *project)
{
    project->document->owners++;
    return project->document;
}

struct weir_project *project_copy(const struct weir_project *project)
{
    return wrap(project->host, project->path, project_share_document(project));
}

struct weir_project *weir_project_load(struct weir_host *host, const char *path, struct weir_error *error)
{
    *error = (struct weir_error){0};
    struct weir_text content = {.memory = weir_host_memory(host)};
    struct weir_project *project = NULL;
    if (weir_file_load(host, path, DOCUMENT_MAX_BYTES, &content, error))
        project = wrap(host, path,
                       weir_document_parse(content.memory, path, weir_text_string(&content), content.length, error));
    weir_text_free(&content);
    return project;
}

struct weir_project *weir_project_from_text(struct weir_host *host, const char *path, const char *text,
                                            struct weir_error *error)
{
    return wrap(host, path, weir_document_parse(weir_host_memory(host), path, text, strlen(text), error));
}

void weir_project_free(struct weir_project *project)
{
    if (!project)
        return;
    weir_document_free(project->document);
    weir_free(project->path);
    weir_free(project);
}

struct weir_host *weir_project_host(const struct weir_project *project)
{
    return project->host;
}

const char *weir_project_path(const struct weir_project *project)
{
    return project->path;
}

const char *weir_project_text(const struct weir_project *project)
{
    return weir_document_text(project->document);
}

const struct weir_node *weir_project_root(const struct weir_project *project)
{
    return weir_document_root(project->document);
}

const struct weir_document *project_document(const struct weir_project *project)
{
    return project->document;
}

void project_adopt(struct weir_project *project, struct weir_document *document)
{
    weir_document_free(project->document);
    project->document = document;
}

bool weir_project_set_text(struct weir_project *project, const char *text, struct weir_error *error)
{
    struct weir_document *document =
        weir_document_parse(weir_host_memory(project->host), project->path, text, strlen(text), error);
    if (document)
        project_adopt(project, document);
    return document != NULL;
}

bool weir_project_save(const struct weir_project *project, const char *replaced, struct weir_error *error)
{
    const struct weir_document *document = project->document;
    return replaced ? weir_file_update(project->host, project->path, replaced, document->text, document->length, error)
                    : weir_file_store(project->host, project->path, document->text, document->length, error);
}

bool weir_project_may_be_copied(const struct weir_project *project, struct weir_error *error)
{
    return !count_passwords(weir_project_root(project)) ||
           weir_fail(error, "the project holds a password, which is never copied; write ${env:NAME} in its place");
}
