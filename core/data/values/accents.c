#include "data/values/accents.h"

#include "weir/memory.h"

#include <wchar.h>

utf8proc_ssize_t drop_accents(int32_t *characters, utf8proc_ssize_t count)
{
    enum { FIRST_ACCENT = 0x300, LAST_ACCENT = 0x36f };
    static const wchar_t stroked[] = L"ØøŁłĐđĦħŦŧı"; /* which Unicode does not decompose */
    static const char plain[] = "OoLlDdHhTti";
    utf8proc_ssize_t kept = 0;
    bool follows_letter = false;
    WEIR_EACH (character, characters, (size_t)count) {
        if (*character < FIRST_ACCENT || *character > LAST_ACCENT) {
            utf8proc_category_t category = utf8proc_category(*character);
            follows_letter = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
        } else if (follows_letter) {
            continue;
        }
        const wchar_t *found = *character > 0x7f ? wcschr(stroked, *character) : NULL;
        characters[kept++] = found ? plain[found - stroked] : *character;
    }
    return kept;
}
