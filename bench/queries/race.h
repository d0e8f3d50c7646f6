/* The order in which the sides of a row take their turns, and each side's best time. */
#ifndef SNELL_BENCH_RACE_H
#define SNELL_BENCH_RACE_H

#include "settings.h"

/* What a row is a multiple of: Embree, or the same build of Snell doing something else. */
typedef enum opponent { AGAINST_EMBREE, AGAINST_ITSELF } opponent;

typedef struct race {
    const settings *chosen;
    opponent against;
    size_t count; /* of the rays or primitives in one turn */
    figure *result;
    unsigned turns_begun;
    /* Whose turn it is. */
    unsigned round;
    size_t build;
    bool is_reference;
} race;

race start_race(const settings *chosen, opponent against, size_t count, figure *result);

/* False after the last turn. A side that the settings leave out gets none. */
bool next_turn(race *turn);

void note_turn(const race *turn, double seconds);

/* Millions a second. */
static inline double speed(size_t count, double seconds) {
    return (double)count / seconds * 1e-6;
}

#endif
