/* What the distances of points and of grids share. */
#ifndef SNELL_QUERY_POINTS_DISTANCES_H
#define SNELL_QUERY_POINTS_DISTANCES_H

#include "query/checks.h"
#include "query/points/inside.h"

static inline snell_status check_distances(const snell_scene *scene, const snell_query *query,
                                           double *limit) {
    if (scene->contents.uneven_solids) {
        return SNL_FAIL(SNELL_UNSUPPORTED,
                        "an instance scales shapes other than triangles unevenly; "
                        "distances work with even scales, and with triangles");
    }
    return read_max_distance(query, limit);
}

SNL_INLINE double signed_distance_of(const snl_closest *closest, double limit,
                                     snl_location location) {
    const double distance = location == SNL_TOUCHING ? 0 : distance_within(closest, limit);
    return location == SNL_INSIDE && distance > 0 ? -distance : distance;
}

#endif
