/* The command line. */
#ifndef SNELL_BENCH_SETTINGS_H
#define SNELL_BENCH_SETTINGS_H

#include "library.h"
#include "rows.h"

typedef struct settings {
    bool suites[SUITE_COUNT];
    bool rows[ROW_COUNT];
    const char *scenes; /* names between commas; NULL: all */
    const char *chart;  /* NULL: none */
    library builds[MAX_BUILDS];
    size_t build_count;
    bool alone; /* no row's reference is timed */
    bool quick, without_embree, hold_to_avx2, processor_time;
    unsigned rounds;
    unsigned side; /* of the view, in pixels: a multiple of 16 */
    snell_quality trace_quality, growth_quality;
} settings;

/* Exits after --help or a wrong call. */
settings read_settings(int count, char **words);

/* Whether both the row and its suite are chosen. */
bool wants_row(const settings *chosen, row kind);

/* The view's side over `divisor`, rounded up to a multiple of 16. */
unsigned smaller_side(const settings *chosen, unsigned divisor);

bool list_has(const char *list, const char *name);

#endif
