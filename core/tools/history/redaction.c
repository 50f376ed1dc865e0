#include "tools/history/redaction.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char usual_words[] =
    " a aborted above access add address after again agree all allow already also always ambiguous among an and "
    "any append are argument array as at attempt authentication back backslash bad be because been before begin "
    "big blob block bool boolean both broken budget buffer busy but by byte call can cancelled cannot cast cell "
    "certificate change character check checksum choice close code column comma command commit committed "
    "component compressed compute condition conflict connect connection constraint contain convert copy could "
    "count create crlf cut damaged data database date datetime deadlock decimal deeper default delete delimiter "
    "denied detected device differ digit directory disk division do does done double driver dry duplicate each "
    "earlier element empty encoding end engine entry environment error escape even every exactly exceed exist "
    "exit expand expected expression fail false far fatal few fewer field file find first fit float flow folder "
    "for foreign form format found fraction from full function gave get give given go goes greatest group grow "
    "gzip had has have header here hold host if in input insert inside int integer into invalid is it its job "
    "kept key killed known lack large larger last later lead least leave left length lf limit line list load lock "
    "long longer look lost lua mail make malformed many mark match may mean memory mismatch missing mode more "
    "most move must name near need negative neither nest never new nil no none nor not nothing null number "
    "numeric of on once one only open operation operator or order out output outside overflow overwrite parameter "
    "pass password past path pattern permission permitted pipe place point port present problem procedure program "
    "project put query quote ran range reached read reason recipient record recover refer refuse relation "
    "remembers rename repeat replace replacing request result retry role rolled room row run same say scale "
    "schema script second select semicolon sender sequence server set sheet short should signal since single "
    "small so some sorted space spill sql sqlite start state statement status still stopped succeed such syntax "
    "system tab table tag take task temporary terminate text than that the there this those through time timeout "
    "timestamp to too trailer transaction trigger true try turn two type under undo undone unique unknown "
    "unterminated up update use user utf-8 valid value variable vars varying view violate wait was weir were when "
    "where which while whole whose width with within without work workbook would write written wrong year yet "
    "zero zone zstd ";

/* A word may be a name, a number, a path or an address. */
static size_t word_length(const char *text)
{
    size_t length = 0;
    while (text[length] && (isalnum((unsigned char)text[length]) || (unsigned char)text[length] >= 0x80 ||
                            strchr("_-./@", text[length])))
        length++;
    while (length && text[length - 1] == '.')
        length--;
    return length;
}

static void add_words(struct redaction *redaction, const char *text)
{
    for (size_t length; text && *text; text += length ? length : 1)
        if ((length = word_length(text)) &&
            WEIR_ARENA_EXTEND(redaction->arena, redaction->names, redaction->name_count))
            redaction->names[redaction->name_count++] = weir_format(redaction->arena, "%.*s", (int)length, text);
}

/* Of parameters and connections, only the keys. */
static void add_names(struct redaction *redaction, const struct weir_node *node, bool with_values)
{
    add_words(redaction, node->key);
    add_words(redaction, with_values ? node->text : NULL);
    WEIR_EACH (item, node->items, node->count)
        add_names(redaction, item, with_values);
}

static void list_names(struct redaction *redaction)
{
    const struct weir_node *root = weir_project_root(redaction->project);
    WEIR_EACH (section, root->items, root->count)
        add_names(redaction, section,
                  section == weir_node_get(root, "flows") || section == weir_node_get(root, "jobs"));
    add_words(redaction, weir_project_path(redaction->project));
    const struct weir_component_type *type;
    for (size_t i = 0; (type = weir_component_type_at(i)); i++)
        for (size_t j = 0; type->properties[j]; j++)
            add_words(redaction, type->properties[j]->key);
    WEIR_EACH (file, redaction->job->files, redaction->job->file_count)
        add_words(redaction, redact_path(redaction, file->path));
    if (redaction->name_count)
        qsort(redaction->names, redaction->name_count, sizeof *redaction->names, weir_compare_strings);
}

static bool is_name(const struct redaction *redaction, const char *word)
{
    return redaction->name_count &&
           bsearch(&word, redaction->names, redaction->name_count, sizeof word, weir_compare_strings);
}

/* A task's place is written job/task. */
static bool is_made_of_names(const struct redaction *redaction, char *word)
{
    bool known = true;
    for (char *rest, *part = strtok_r(word, "/", &rest); part; part = strtok_r(NULL, "/", &rest))
        known &= is_name(redaction, part);
    return known;
}

static bool is_usual(const char *word)
{
    static const char *const endings[] = {"", "s", "es", "d", "ed", "ing"};
    size_t length = strlen(word);
    for (size_t i = 0; i < WEIR_COUNT(endings); i++) {
        size_t stem = length - strlen(endings[i]);
        if (length > strlen(endings[i]) && strcmp(word + stem, endings[i]) == 0 &&
            strcasestr(usual_words, weir_label_format(" %.*s ", (int)stem, word).text))
            return true;
    }
    return false;
}

/* A number that says where: "line 7", "status 3", or "orders.csv:7". */
static bool is_place(const struct weir_text *kept, const char *word)
{
    static const char *const leads[] = {"line ", "row ", "turn ", "status ", "signal "};
    bool follows = kept->length > 1 && kept->bytes[kept->length - 1] == ':' &&
                   isalpha((unsigned char)kept->bytes[kept->length - 2]);
    for (size_t i = 0; i < WEIR_COUNT(leads); i++)
        follows |=
            kept->length >= strlen(leads[i]) && strcmp(kept->bytes + kept->length - strlen(leads[i]), leads[i]) == 0;
    return follows && !word[strspn(word, "0123456789")];
}

/* What is quoted may be a value, unless it is one name. A value may hold quotes, so it is taken to run to the last. */
static size_t quoted_length(const struct redaction *redaction, const char *text, bool *is_kept)
{
    const char *close = *text == '"' ? "\"" : *text == '\'' ? "'" : weir_starts_with(text, "=(") ? ")" : NULL;
    if (!close)
        return 0;
    size_t length = word_length(text + 1);
    *is_kept = text[length + 1] == *close && is_name(redaction, weir_label_format("%.*s", (int)length, text + 1).text);
    const char *last = strrchr(text + 1, *close);
    return *is_kept ? length + 2 : last ? (size_t)(last - text) + 1 : strlen(text);
}

const char *redact_message(struct redaction *redaction, const char *message)
{
    struct weir_text kept = {.memory = redaction->arena->memory};
    if (!message)
        return NULL;
    if (!redaction->names)
        list_names(redaction);
    size_t gap = SIZE_MAX; /* where the last … ends, while only punctuation has followed it */
    for (const char *next = redact_path(redaction, message); next && *next;) {
        bool is_kept = false;
        size_t length = quoted_length(redaction, next, &is_kept);
        if (!length && (length = word_length(next))) {
            struct weir_label word = weir_label_format("%.*s", (int)length, next);
            bool is_number = isdigit((unsigned char)*next) && !word.text[strspn(word.text, "0123456789.-")];
            is_kept = length < sizeof word.text && (is_number ? is_place(&kept, word.text)
                                                              : is_usual(word.text) || is_name(redaction, word.text) ||
                                                                    is_made_of_names(redaction, word.text));
        }
        if (is_kept || !length) {
            weir_text_append(&kept, next, length ? length : 1);
            gap = is_kept ? SIZE_MAX : gap;
        } else if (gap == SIZE_MAX) {
            weir_text_add(&kept, "…");
            gap = kept.length;
        } else {
            weir_text_truncate(&kept, gap);
        }
        next += length ? length : 1;
    }
    return weir_text_finish(&kept, redaction->arena);
}

static const char *hide_secrets(struct redaction *redaction, const struct weir_node *root, const char *path)
{
    const struct weir_node *parameters = weir_node_get(root, "parameters");
    for (size_t i = 0; parameters && i < parameters->count; i++) {
        const char *written = weir_parameter_written(&parameters->items[i]);
        const char *name = weir_starts_with(written, "${env:") ? written + strlen("${env:") : NULL;
        const char *secret = name ? getenv(weir_label_format("%.*s", (int)strcspn(name, "}"), name).text) : NULL;
        for (const char *from = path, *found; secret && *secret && (found = strstr(from, secret));) {
            int start = (int)(found - path);
            path = weir_format(redaction->arena, "%.*s%s%s", start, path, written, found + strlen(secret));
            from = *path ? path + start + strlen(written) : path;
        }
    }
    return path;
}

const char *redact_path(struct redaction *redaction, const char *path)
{
    path = hide_secrets(redaction, redaction->environment ? redaction->environment->root : NULL, path);
    return hide_secrets(redaction, weir_project_root(redaction->project), path);
}
