/* Every form, picker, menu and prompt is one kind of dialog: an optional text editor over an optional list.
 * Dialogs stack. Their rows are filled from the project and filled again whenever it changes, so an edit takes
 * effect at once, and undo works inside a form. */
#pragma once

#include "designer/model/background.h"
#include "designer/shell/action.h"
#include "widgets/editor.h"
#include "widgets/list.h"
#include "widgets/scroll.h"

struct dialog;

enum owner { OWNER_COMPONENT, OWNER_FLOW, OWNER_CONNECTION, OWNER_PARAMETER };

/* What a dialog is about. The dialog keeps its own copy of the text. */
struct subject {
    enum owner owner;
    const char *name;
    const struct weir_property *property;
    const char *entry;            /* a part of the property */
    const char *answer;           /* to an earlier question */
    const struct weir_rows *rows; /* in place of a component's input; they outlive the dialog */
    size_t index;
    int direction; /* for ROW_RAISE it is -1, and for ROW_LOWER 1, so that one handler serves both */
    void (*then)(struct designer *designer); /* what to go on with, once it has succeeded */
    bool (*take)(struct designer *designer, const struct subject *subject,
                 const struct row *row); /* a picker passes its row on to this */
};

enum file_purpose { FILE_TO_READ, FILE_TO_WRITE, FILE_FOLDER, FILE_OR_PATTERN };

/* What a sheet can do to its current row. */
enum row_verb {
    ROW_ADD,
    ROW_REMOVE,
    ROW_TOGGLE,
    ROW_RENAME,
    ROW_OPTIONS,
    ROW_FORMULA,
    ROW_RAISE,
    ROW_LOWER,
    ROW_VERB_COUNT
};

/* Rows that the dialog deals with when they are accepted. */
enum {
    TAG_ADD = -1,      /* it runs ROW_ADD */
    TAG_COMPLETE = -2, /* its value becomes the editor's text */
    TAG_ALL = -3       /* it stands for all the rows of a narrowed sheet */
};

typedef void dialog_hook(struct designer *designer, struct dialog *dialog);
/* `row` is NULL only for ROW_ADD. */
typedef void row_handler(struct designer *designer, const struct subject *subject, const struct row *row);
/* What was typed comes as a row's `value`; a dialog that draws itself has no row. False keeps the dialog open, with
 * the message that was shown. */
typedef bool accept_handler(struct designer *designer, const struct subject *subject, const struct row *row);

/* A docked dialog lies under the canvas, and lights it by its `highlights`. */
enum dock {
    DOCK_NONE,
    DOCK_LIGHTS, /* it is filled again whenever its cursor moves */
    DOCK_BOXES   /* each row's value is a box, which is selected with it */
};

struct dialog_spec {
    enum scope scope;
    struct subject subject;
    const char *title; /* NULL, where the subject has a property, is "join › keys" */
    const char *intro;
    const char *current; /* the value whose row the cursor starts on */
    const char *initial; /* the editor's text */
    bool suggested;      /* see struct editor */
    bool multiline;
    enum weir_language language; /* see struct editor; the rows then pop up at the cursor */
    bool free_text;              /* a picker also takes what matches no row */
    bool typed_first;            /* and offers that first, unless rows begin with it: a new name is likely */
    bool completes_only;         /* the rows are only there to complete what is typed */
    bool own_filter;             /* `fill` looks at the editor itself */
    bool narrows;                /* a sheet that can be cut down to the rows that fit a pattern */
    bool wide;                   /* it takes the whole screen */
    enum dock dock;

    const char *folder; /* for pick_file */
    enum file_purpose purpose;
    bool (*lists_file)(const char *path); /* NULL lists them all */

    dialog_hook *fill;
    accept_handler *accept; /* NULL where there is only something to read */
    bool stays_open;        /* when it is accepted, as a sheet always does */
    dialog_hook *complete;
    const char *accept_hint;
    struct verb {
        row_handler *run;
        const char *hint;
    } verbs[ROW_VERB_COUNT];

    /* In place of a list. Without `move`, the keys scroll it. */
    void (*draw)(struct designer *designer, struct dialog *dialog, struct surface *surface, struct area area);
    void (*move)(struct designer *designer, struct dialog *dialog, int rows);

    /* The dialog starts the work and owns it. Once it has ended, the rows are filled again. */
    struct background_work *work;
    dialog_hook *succeeded; /* for await_work */
};

struct dialog {
    struct dialog_spec spec;
    struct weir_arena arena;
    struct list list;
    struct editor editor;
    struct scroll scroll; /* for `draw` */
    const char *note;     /* shown above the rows; `fill` may set it, in the list's arena */
    enum style note_style;
    const char *pattern;                /* that it is narrowed to, or NULL */
    const struct highlight *highlights; /* see struct flow_view; `fill` may set them, in the list's arena */
    size_t lit_row;
    void *state; /* its opener's, in its arena */
    bool stale, waiting;
    struct area frame; /* as last drawn */
    struct dialog *below;
};

void dialog_open(struct designer *designer, struct dialog_spec spec);
/* In place of the work that it has. Accepts NULL. */
void dialog_start_work(struct designer *designer, struct dialog *dialog, struct background_work *work);
/* Closes the top one. It is freed once the event has been handled, so its subject and rows stay valid until then. */
void dialog_close(struct designer *designer);
void dialogs_close_all(struct designer *designer);
/* After each event: polls background work, fills what is stale and frees what was closed. */
void dialogs_update(struct designer *designer);
/* Dialogs about something that has been renamed follow it. */
void dialogs_follow_rename(struct designer *designer, enum owner owner, const char *from, const char *to);

void dialog_accept(struct designer *designer);
/* Puts the top dialog's cursor, if there is one, on the row with that value when it is next filled. */
void dialog_point_at(struct designer *designer, const char *value);
/* Narrows the top sheet, or with NULL shows all of its rows again. */
void dialog_narrow(struct designer *designer, const char *pattern);
/* NULL if the top dialog lacks the verb. */
const char *verb_hint(const struct designer *designer, int verb);
void apply_verb(struct designer *designer, int verb);
/* Tells the top dialog that its editor has changed. */
void dialog_typed(struct designer *designer);
/* Accepts the row of a menu that has this hotkey, if there is one. */
bool dialog_take_hotkey(struct designer *designer, uint32_t key);

/* For a dialog that has a fixed set of rows: adds one to the top dialog, and copies its text. */
void dialog_offer(struct designer *designer, struct row row);
/* Ends a sheet's rows with "Add…". */
void offer_to_add(struct dialog *dialog);
/* A row for each column, with its type; `item` goes into each. */
void offer_columns(struct dialog *dialog, const struct weir_schema *schema, const void *item);
/* Its rows are added with dialog_offer. `intro` may be NULL. */
void open_menu(struct designer *designer, struct subject subject, const char *title, const char *intro,
               accept_handler *accept);
/* A one-line prompt. */
void ask_text(struct designer *designer, struct subject subject, const char *title, const char *intro,
              const char *suggestion, accept_handler *accept);
/* The old name becomes the subject's entry. */
void ask_rename(struct designer *designer, struct subject subject, const char *entry, const char *suggestion,
                accept_handler *accept);
/* A list that typing narrows. */
void open_picker(struct designer *designer, struct dialog_spec spec, dialog_hook *fill, bool free_text);
/* A text to read. */
void show_page(struct designer *designer, const char *title, const char *text);
/* Shows `doing` until the work ends, and then calls `finished` if it has succeeded. Backing out abandons it. */
void await_work(struct designer *designer, struct subject subject, const char *doing, struct background_work *work,
                dialog_hook *finished);

/* The accepted value is a path as seen from `folder`. */
void pick_file(struct designer *designer, struct dialog_spec spec, const char *folder, enum file_purpose purpose);
/* Where the word at the editor's cursor begins a variable, as ${ does in text and : in SQL, adds rows whose values
 * complete the text up to the cursor. Gives whether it does. */
bool offer_variables(const struct designer *designer, struct dialog *dialog, enum weir_language language);
/* The folder that a project's paths start from. */
const char *project_folder(struct designer *designer);
/* The folder, as the project writes it and with its slash, of the last file that the flow reads; or "". */
const char *usual_folder(struct designer *designer);

struct caret dialog_draw(struct designer *designer, struct dialog *dialog, struct surface *surface, struct area room);
