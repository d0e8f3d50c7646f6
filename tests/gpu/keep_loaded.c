/* Preloaded under the leak checker. On AMD processors Mesa keeps a table of the caches in a static
 * variable, which would look like a leak once the driver was unloaded. */
#include <dlfcn.h>

__attribute__((visibility("default"))) int dlclose(void *handle) {
    (void)handle;
    return 0;
}
