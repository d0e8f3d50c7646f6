/* The command line. */
#ifndef SNELL_BENCH_SETTINGS_H
#define SNELL_BENCH_SETTINGS_H

#include "rows.h"

typedef enum suite {
    SUITE_SCENES,
    SUITE_SPHERES,
    SUITE_GROWTH,
    SUITE_QUERIES,
    SUITE_STRUCTURES,
    SUITE_SOAK,
    SUITE_COUNT
} suite;

typedef struct settings {
    bool suites[SUITE_COUNT];
    bool rows[ROW_COUNT];
    const char *scenes; /* names between commas; NULL: all */
    const char *chart;  /* NULL: none */
    bool quick, without_embree, hold_to_avx2;
    unsigned rounds;
    unsigned side; /* of the view, in pixels: a multiple of 16 */
    snl_kernel kernel;
    snell_quality trace_quality, growth_quality;
} settings;

/* Exits after --help or a wrong call. */
settings read_settings(int count, char **words);

bool list_has(const char *list, const char *name);

#endif
