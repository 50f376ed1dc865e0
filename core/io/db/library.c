#include "io/db/library.h"

#include <dlfcn.h>
#include <string.h>

bool library_load(const struct library *library, void *table, struct weir_error *error)
{
    void *handle = dlopen(library->file, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    for (size_t i = 0; handle && i < library->count; i++) {
        void *function = dlsym(handle, library->functions[i].name);
        if (!function) {
            dlclose(handle);
            return weir_fail(error, "%s lacks %s; install a newer %s", library->file, library->functions[i].name,
                             library->package);
        }
        memcpy((char *)table + library->functions[i].offset, &function, sizeof function);
    }
    if (!handle)
        return weir_fail(error, "this connection needs the package %s; install it (%s)", library->package, dlerror());
    dlclose(handle);
    return true;
}
