#include "project/sql_token.h"

#include <ctype.h>
#include <string.h>

static char closing_mark(char opening)
{
    return opening == '[' ? (char)']' : opening;
}

size_t sql_token_length(const char *sql)
{
    size_t length = 0;
    if (strncmp(sql, "--", 2) == 0)
        return strcspn(sql, "\n");
    if (strncmp(sql, "/*", 2) == 0) {
        const char *end = strstr(sql + 2, "*/");
        return end ? (size_t)(end + 2 - sql) : strlen(sql);
    }
    if (strchr("'\"`[", *sql)) {
        for (length = 1; sql[length]; length++)
            if (sql[length] == closing_mark(*sql) && sql[++length] != closing_mark(*sql))
                break;
        return length;
    }
    while (isalnum((unsigned char)sql[length]) || sql[length] == '_' || (unsigned char)sql[length] >= 0x80)
        length++;
    return length ? length : 1;
}

void sql_add_unquoted(struct weir_text *text, const char *token, size_t length)
{
    for (size_t i = 1; i + 1 < length; i++) {
        weir_text_append(text, &token[i], 1);
        i += token[i] == closing_mark(*token);
    }
}
