#pragma once

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

/* An import names its parameters for folders folder, folder_2 and so on. */
#define FOLDER_PARAMETER "folder"

/* C:\data or \\server\share, with slashes of either kind. */
static inline bool is_windows_path(const char *path)
{
    if (isalpha((unsigned char)path[0]) && path[1] == ':')
        return strchr("/\\", path[2]) != NULL;
    return strspn(path, "/\\") == 2;
}
