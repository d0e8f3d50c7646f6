#include "library.h"

#include "utility.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

static void *open_library(const char *path) {
    if (!path) {
        return dlopen(NULL, RTLD_NOW);
    }
    /* dlopen would take a bare file name for the library that is already loaded. */
    char full_path[PATH_MAX];
    if (!realpath(path, full_path)) {
        die("cannot find %s", path);
    }
    /* Without RTLD_DEEPBIND, its calls to its own public functions would reach the other build. */
    return dlopen(full_path, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
}

static void *find_function(void *handle, const char *name) {
    void *function = dlsym(handle, name);
    if (!function) {
        die("%s", dlerror());
    }
    return function;
}

library load_library(const char *path) {
    void *handle = open_library(path);
    if (!handle) {
        die("%s", dlerror());
    }
#define FIND(name) .name = (__typeof__(snell_##name) *)find_function(handle, "snell_" #name),
    return (library){LIBRARY_FUNCTIONS(FIND)};
#undef FIND
}
