/* Every ray against every primitive. It shares no box test and no filter with the other structures,
 * so it serves as their oracle. */
#ifndef SNELL_ACCEL_BRUTE_H
#define SNELL_ACCEL_BRUTE_H

#include "accel/scene.h"
#include "base/parallel.h"

/* Fills the scene's leaves, bounds and kernels. False if memory ran out. */
bool snl_build_brute_force(snell_scene *scene, const snl_source *source,
                           const snl_workers *workers);

#endif
