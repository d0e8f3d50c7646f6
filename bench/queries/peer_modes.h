/* Finding Embree's fastest mode for a set of rays, by timing each on samples of them. */
#ifndef SNELL_BENCH_PEER_MODES_H
#define SNELL_BENCH_PEER_MODES_H

#include "peer.h"
#include "settings.h"

/* Embree's scenes of one model. Each is built when a mode first needs it. */
typedef struct peer_trees {
    const peer *embree;
    const model *geometry;
    layout form;
    RTCScene built[2][2]; /* by robustness, then by high quality */
} peer_trees;

RTCScene peer_tree(peer_trees *trees, bool robust, bool high_quality);
void release_peer_trees(peer_trees *trees);

typedef struct peer_ranking {
    peer_mode fastest;
    peer_mode runner_up; /* has no scene if it is not worth a full run */
    double robust_share; /* the robust mode's speed over the fastest's; 0 if it was not timed */
} peer_ranking;

peer_ranking rank_peer_modes(const settings *chosen, peer_trees *trees, const ray_set *set,
                             bool with_robust);

/* As peer_trace. A sample can misjudge a close pair, so the first call runs the runner-up too, and
 * the faster of the two is the fastest from then on. */
double peer_trace_fastest(peer_ranking *ranking, const ray_set *set, float *distances);

void name_peer_mode(const peer_mode *mode, figure *result);

#endif
