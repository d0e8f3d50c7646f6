/* A world made ready for rays. Its coordinates are the world's less `origin`. */
#ifndef SNELL_RENDER_STAGE_H
#define SNELL_RENDER_STAGE_H

#include "render/finish.h"
#include "render/lamp.h"
#include "render/sky.h"
#include "world/shapes.h"

/* One geometry of the scene: the shapes of one layer from a mesh, or from the solids of one kind.
 */
typedef struct snl_part {
    snl_shape_kind kind;
    const snl_mesh *mesh;
    uint32_t *members;    /* each primitive's index in the world's list; NULL: the same */
    bool smooth, colored; /* whether its mesh has normals, and colours */
    size_t count;         /* of its primitives */
    bool alike;           /* it is not smooth, and has one material */
} snl_part;

/* An instance of the world, as shading needs it. */
typedef struct snl_placement {
    size_t first_part; /* of its mesh's */
    snl_matrix for_normals;
} snl_placement;

struct snell_stage {
    const snell_world *world;
    snell_scene *scene;
    bool on_gpu;
    vec3 origin;
    SNL_LIST(snl_part) parts; /* the scene's own geometries, then those of instanced meshes */
    size_t own_parts;
    SNL_LIST(snl_placement) placements;
    SNL_LIST(snl_finish) finishes; /* one for each material */
    SNL_LIST(snl_medium) media;    /* air first */
    bool has_layer[SNL_LAYER_COUNT];
    bool has_see_through, has_cut_outs, has_absorbing;
    bool has_smooth; /* or normal maps */
    bool has_blends, hides_sides;
    /* For each mesh, whether each triangle has another on its back. Either level is NULL for none.
     */
    bool **covered_backs;
    size_t covered_meshes;
    snl_sky_light *sky_light; /* NULL unless the sky has an image */
    snl_lamps glow;           /* for the glowing surfaces */
    double mean_glow;         /* the radiance that all surfaces emit, on average */
    rgb glow_bounce;          /* an estimate of the radiance that their light has after bouncing */
};

/* A point among the world's shapes, so that rounding them to floats loses little. */
vec3 snl_choose_origin(const snell_world *world);

/* Fills in the stage's scene, parts and layers from its world, origin and finishes. */
snell_status snl_build_geometry(snell_stage *stage, const snell_build_options *options);

/* Fills in the stage's glow. */
snell_status snl_gather_glow(snell_stage *stage);

static inline uint32_t part_member(const snl_part *part, uint32_t primitive) {
    return part->members ? part->members[primitive] : primitive;
}

static inline uint32_t member_material(const snell_world *world, const snl_part *part,
                                       size_t member) {
    if (part->kind == SNL_TRIANGLE) {
        return mesh_material(part->mesh, member);
    }
    return world->solids[part->kind].items[member].material;
}

static inline const snl_part *part_at(const snell_stage *stage, const snell_hit *hit) {
    const size_t first =
        hit->instance == SNELL_NONE ? 0 : stage->placements.items[hit->instance].first_part;
    return &stage->parts.items[first + hit->geometry];
}

/* These take a vector, and a normal, of the hit's mesh into the stage. */
static inline vec3 placed_vector(const snell_stage *stage, const snell_hit *hit, vec3 vector) {
    return hit->instance == SNELL_NONE
               ? vector
               : matrix_turn(&stage->world->instances.items[hit->instance].matrix, vector);
}

static inline quad placed_normal(const snell_stage *stage, const snell_hit *hit, quad normal) {
    return hit->instance == SNELL_NONE
               ? normal
               : vec3_narrow(unit_or_zero(matrix_turn(
                     &stage->placements.items[hit->instance].for_normals, rgb_widen(normal))));
}

static inline const snl_finish *finish_at(const snell_stage *stage, const snell_hit *hit) {
    const snl_part *part = part_at(stage, hit);
    return stage->finishes.items +
           member_material(stage->world, part, part_member(part, hit->primitive));
}

/* The hit must be one. */
snell_identity snl_identify(const snell_stage *stage, const snell_hit *hit);

static inline bool is_hit(const snell_hit *hit) {
    return hit->geometry != SNELL_NONE;
}

/* The next float after a hit's t, which is finite and not negative. Since t is exact, a ray that
 * resumes there skips that surface and nothing else. */
static inline float just_beyond(const snell_hit *hit) {
    return float_of_bits(bits_of_float(&hit->t) + 1);
}

static inline snell_ray ray_beyond(snell_ray ray, const snell_hit *hit) {
    ray.tmin = just_beyond(hit);
    return ray;
}

static inline snell_ray make_ray(vec3 origin, vec3 direction, double tmax) {
    return (snell_ray){{(float)origin.x, (float)origin.y, (float)origin.z},
                       0,
                       {(float)direction.x, (float)direction.y, (float)direction.z},
                       (float)tmax};
}

/* The renderer's threads are its own, so each query keeps to the caller's. Its arguments are then
 * all the stage's own, and it cannot fail. */
extern const snell_query snl_on_this_thread;

#endif
