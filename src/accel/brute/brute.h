/* Every ray against every primitive. It shares no box test and no filter with the other structures,
 * so it serves as their oracle. Each leaf holds one primitive. */
#ifndef SNELL_ACCEL_BRUTE_H
#define SNELL_ACCEL_BRUTE_H

#include "accel/scene.h"

bool snl_build_brute_force(snell_scene *scene, const snl_job *job);

void snl_walk_brute_force(struct snl_search *search);

#endif
