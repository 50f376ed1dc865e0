/* Each setting of a package is converted, is known to have no effect on results, or is reported. */
#include "tools/import/importer.h"

#include <string.h>

static bool is_listed(const char *list, const char *name, const char *value)
{
    if (!list || is_one_of(name, strlen(name), list))
        return list != NULL;
    struct weir_label pair = weir_label_format("%s=%s", name, value);
    return is_one_of(pair.text, strlen(pair.text), list);
}

static void account_for(const struct mention *mention, const char *name, const char *value,
                        const struct known_settings *lists, size_t count)
{
    if (!value[strspn(value, " \t\r\n")])
        return;
    for (size_t i = 0; i < count; i++)
        if (is_listed(lists[i].converted, name, value) || is_listed(lists[i].harmless, name, value))
            return;
    remark(mention->importer, mention->item, WEIR_IMPORT_NEEDS_PERSON,
           "Its setting %s (%s) was not converted, and may have changed results.", name,
           is_secret(name, value) ? "a secret" : weir_excerpt(value, strlen(value)).text);
}

void account_for_settings(const struct mention *mention, const struct xml *element, const struct known_settings *lists,
                          size_t count)
{
    for (const char **pair = element ? element->attributes : NULL; pair && *pair; pair += 2)
        account_for(mention, pair[0], pair[1], lists, count);
    XML_EACH (property, element, "Property")
        account_for(mention, xml_attribute(property, "Name"), xml_text(property), lists, count);
    XML_EACH (property, element, "property")
        account_for(mention, xml_attribute(property, "name"), property->first_child ? "a list" : xml_text(property),
                    lists, count);
}
