/* The direction in which the signed distance grows. */
#ifndef SNELL_QUERY_POINTS_GRADIENTS_H
#define SNELL_QUERY_POINTS_GRADIENTS_H

#include "query/points/point_batches.h"

/* For the batch's point at `place`, with what is closest to it and its signed distance. The scene
 * has its interior. False if memory ran out, or the host cancelled the query. */
bool snl_find_gradient(const snl_point_batch *batch, size_t place, const snl_closest *closest,
                       double distance, double gradient[3]);

#endif
