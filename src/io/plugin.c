#include "io/plugin.h"

snell_status snl_open_plugin(const char *title, const char *file, const char *const *names,
                             void **plugin) {
    *plugin = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    while (*plugin && *names && dlsym(*plugin, *names)) {
        names++;
    }
    return *plugin && !*names
               ? SNELL_OK
               : SNL_REFUSE(SNELL_UNSUPPORTED, "it needs %s, which cannot be loaded: %s", title,
                            dlerror());
}
