#include "data/values/datetime_fields.h"

#include "base/host.h"

const char *const month_names[] = {"January", "February", "March",     "April",   "May",      "June",
                                   "July",    "August",   "September", "October", "November", "December"};
const char *const weekday_names[] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};
const char *const half_day_names[] = {"AM", "PM"};

unsigned take_name(struct text_cursor *cursor, const char *const *names, unsigned count, size_t letters)
{
    for (unsigned index = 0; index < count; index++) {
        const char *name = names[index];
        size_t same = 0, max = MIN(letters ? letters : SIZE_MAX, (size_t)(cursor->end - cursor->at));
        while (same < max && name[same] && (cursor->at[same] | 0x20) == (name[same] | 0x20))
            same++;
        if (letters ? same == letters : !name[same]) {
            cursor->at += same;
            return index + 1;
        }
    }
    return 0;
}

bool take_offset(struct text_cursor *cursor, struct datetime_fields *fields)
{
    static const char *const zones[] = {"UTC", "GMT"};
    if (take_one_of(cursor, "Zz"))
        return true;
    bool has_zone = take_name(cursor, zones, WEIR_COUNT(zones), 0);
    char sign = take_one_of(cursor, "+-");
    if (!sign)
        return has_zone;
    take_one_of(cursor, " ");
    unsigned hours, minutes, hour_digits = take_digits(cursor, 2, &hours);
    bool has_colon = take_one_of(cursor, ":");
    unsigned minute_digits = take_digits(cursor, 2, &minutes);
    unsigned seconds = 0;
    if (has_colon && take_one_of(cursor, ":") && take_digits(cursor, 2, &seconds) != 2)
        return false;
    int size = (int)(hours * 3600 + minutes * 60 + seconds);
    fields->offset = sign == '-' ? -size : size;
    return hour_digits > 0 && (minute_digits == 2 || (minute_digits == 0 && !has_colon)) &&
           size <= MAX_OFFSET_SECONDS && minutes < 60 && seconds < 60;
}
