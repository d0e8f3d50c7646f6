/* Closed rooms, and paths that bounce in them. The rays aim at corners and edges, and each starts
 * from the last hit's surface. This needs only the library, so that the benchmark can use it too.
 */
#ifndef SNELL_TESTS_QUERY_ROOMS_H
#define SNELL_TESTS_QUERY_ROOMS_H

#include "support/random.h"

#include <snell/snell.h>

typedef enum room_solid {
    ROOM_CUBE,
    ROOM_TETRAHEDRON,
    ROOM_WEDGE,
    ROOM_NEEDLE,
    ROOM_SPIKE,
    ROOM_BEVEL,
    ROOM_ELL,
    ROOM_BOX,
    ROOM_SPHERE,
    ROOM_SOLIDS
} room_solid;

typedef enum room_place {
    ROOM_AS_MADE,
    ROOM_TURNED,
    ROOM_FAR,
    ROOM_TURNED_INSTANCE, /* and the rest are instances too */
    ROOM_SHEARED,
    ROOM_MIRRORED,
    ROOM_NEARLY_SINGULAR,
    ROOM_PLACES
} room_place;

extern const char *const room_solid_names[ROOM_SOLIDS];
extern const char *const room_place_names[ROOM_PLACES];

enum { ROOM_CORNERS = 64, ROOM_TRIANGLES = 128, ROOM_PATHS = 256, ROOM_BOUNCES = 10 };

typedef struct room {
    snell_scene *scene; /* its fronts face out */
    bool is_double;     /* as its rays are */
    bool is_convex;
    uint32_t
        aim_odds; /* one ray in so many aims at a corner or an edge; a power of two, at first 2 */
    vec3 inside;
    vec3 corners[ROOM_CORNERS];
    uint32_t triangles[ROOM_TRIANGLES][3];
    uint32_t corner_count, triangle_count;
} room;

/* Destroy the scene afterwards. */
snell_status open_room(rng *random, room_solid solid, room_place place, bool is_double, room *made);

/* The latest ray of each path, with its hit's surface. */
typedef struct room_paths {
    snell_ray64 rays[ROOM_PATHS];
    snell_surface surfaces[ROOM_PATHS];
} room_paths;

/* Traces one more ray of each path, and returns how many escaped: they missed, or met the outside
 * of a convex room. A path starts anew from the room's middle if its surface is all zero. */
size_t bounce_in_room(const room *own, rng *random, room_paths *paths);

/* The origin that the library gives, for rays of the room's type, on one side of a surface. */
vec3 origin_beside(const room *own, const snell_surface *surface, snell_side side);

#endif
