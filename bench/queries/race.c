#include "race.h"

#include "base/vec3.h"

race start_race(const settings *chosen, opponent against, size_t count, figure *result) {
    return (race){.chosen = chosen, .against = against, .count = count, .result = result};
}

static size_t references_in_round(const race *turn) {
    if (turn->against == AGAINST_EMBREE) {
        return turn->chosen->without_embree ? 0 : 1;
    }
    return turn->chosen->alone ? 0 : turn->chosen->build_count;
}

bool next_turn(race *turn) {
    const size_t builds = turn->chosen->build_count;
    const size_t references = references_in_round(turn);
    const size_t place = turn->turns_begun % (references + builds);
    turn->round = turn->turns_begun++ / (references + builds);
    turn->is_reference = place < references;
    /* The builds change places each round, so that both follow the reference equally often. With
     * no reference between them, that would let one run twice in a row and find the caches warm. */
    const size_t shift = references > 0 ? turn->round : 0;
    turn->build = (shift + (turn->is_reference ? place : place - references)) % builds;
    return turn->round < turn->chosen->rounds;
}

void note_turn(const race *turn, double seconds) {
    const bool is_embree = turn->is_reference && turn->against == AGAINST_EMBREE;
    double *best = turn->is_reference ? turn->result->reference : turn->result->snell;
    for (size_t build = 0; build < turn->chosen->build_count; build++) {
        if (is_embree || build == turn->build) {
            best[build] = greater(best[build], speed(turn->count, seconds));
        }
    }
}
