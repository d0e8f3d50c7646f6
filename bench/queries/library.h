/* A build of libsnell. Every timed call goes through this table, so that two builds can be timed in
 * one process and neither is called more cheaply than the other. */
#ifndef SNELL_BENCH_LIBRARY_H
#define SNELL_BENCH_LIBRARY_H

#include <snell/snell.h>

/* clang-format off */
#define LIBRARY_FUNCTIONS(X)                                                                       \
    X(last_error) X(builder_create) X(builder_destroy) X(add_mesh) X(add_spheres) X(add_instance)  \
    X(set_geometry_mask) X(build) X(refit) X(scene_destroy) X(describe) X(trace) X(trace64)        \
    X(occluded) X(count_crossings) X(find_exposure) X(find_nearest)
/* clang-format on */

typedef struct library {
#define DECLARE(name) __typeof__(snell_##name) *(name);
    LIBRARY_FUNCTIONS(DECLARE)
#undef DECLARE
} library;

/* NULL gives the shared library that the benchmark is linked with. It is never unloaded. */
library load_library(const char *path);

#endif
