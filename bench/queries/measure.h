/* The measurements. Each does the rows that the settings ask for, and `embree` may be NULL. */
#ifndef SNELL_BENCH_MEASURE_H
#define SNELL_BENCH_MEASURE_H

#include "peer.h"
#include "settings.h"

void measure_tracing(const settings *chosen, const peer *embree, const model *geometry,
                     scene_figures *figures);
void measure_building(const settings *chosen, const peer *embree, const model *geometry,
                      scene_figures *figures);

void measure_queries(const settings *chosen, const peer *embree, const model *geometry,
                     scene_figures *figures);
void measure_structures(const settings *chosen, const model *geometry, scene_figures *figures);
void measure_grid_in_dust(const settings *chosen, scene_figures *figures);

/* Embree's fastest mode for these rays, on its trees of medium and of high quality. */
peer_mode choose_peer_mode(const settings *chosen, const peer *embree, RTCScene trees[2],
                           const ray_set *set);
void name_peer_mode(const peer_mode *mode, figure *result);

/* Either of two coincident faces is a right answer, so hits are compared by distance alone. */
bool distances_differ(const snell_ray *ray, double ours, double theirs);

/* Prints its own table. */
void measure_growth(const settings *chosen);

/* Prints its own table, and returns whether Snell was right on every ray. */
bool run_soak(const settings *chosen, const peer *embree);

#endif
