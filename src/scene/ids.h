/* Inside a scene a primitive has one id, which runs through the geometries in order. So the lower
 * id wins a tie, just as the lower geometry and then the lower primitive must. */
#ifndef SNELL_SCENE_IDS_H
#define SNELL_SCENE_IDS_H

#include "base/bits.h"

/* Ids lie beside coordinates, and spare vector lanes compute with them. From here on they read as
 * ordinary floats, where small integers would be denormals, which are slow. */
#define SNL_FIRST_ID UINT32_C(0x30000000)

typedef struct snl_id_map {
    uint32_t geometry_count;
    uint32_t *first; /* each geometry's first id, then the id after the last */
} snl_id_map;

SNL_INLINE uint32_t id_count(const snl_id_map *map) {
    return map->first[map->geometry_count] - SNL_FIRST_ID;
}

/* The last geometry that starts at or before the id, which skips empty ones. */
SNL_INLINE uint32_t geometry_of(const snl_id_map *map, uint32_t id) {
    uint32_t geometry = 0;
    for (uint32_t left = map->geometry_count; left > 1; left -= left / 2) {
        uint32_t middle = geometry + left / 2;
        geometry = map->first[middle] <= id ? middle : geometry;
    }
    return geometry;
}

#endif
