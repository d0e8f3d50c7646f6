/* What a picture shows, in the caller's own coordinates. */
#ifndef SNELL_WORLD_WORLD_H
#define SNELL_WORLD_WORLD_H

#include "world/mesh.h"

enum { SNL_MAX_WARNINGS = 20 };

/* Where a name starts in its world's text. 0 is "". */
typedef size_t snl_name;

typedef struct snl_named_camera {
    snell_camera camera;
    snl_name name;
} snl_named_camera;

typedef struct snl_world_sphere {
    vec3 center;
    double radius;
    uint32_t material, object;
} snl_world_sphere;

typedef struct snl_world_box {
    snl_bounds bounds;
    uint32_t material, object;
} snl_world_box;

struct snell_world {
    SNL_LIST(snl_mesh) meshes;
    SNL_LIST(snl_world_sphere) spheres;
    SNL_LIST(snl_world_box) boxes;
    SNL_LIST(snell_material) materials; /* with every default filled in */
    SNL_LIST(snell_light) lights;
    size_t triangle_count;

    SNL_LIST(char) text;
    SNL_LIST(snl_name) objects, material_names;

    SNL_LIST(snl_named_camera) cameras;
    snell_camera camera;
    vec3 up;
    rgb sky;
    bool has_sky;
    bool is_bare_model; /* loaded from a file that has no way to state a sky */

    char warnings[SNL_MAX_WARNINGS][SNL_MESSAGE_SIZE];
    size_t warning_count;
};

/* Places the mesh and takes over its arrays. After a failure they are still the caller's. It has
 * an object for each name. */
snell_status snl_adopt_mesh(snell_world *world, snl_mesh *mesh, const double *matrix,
                            const snl_name *names, size_t name_count);

/* Text that is not UTF-8 is taken for Latin-1. */
snell_status snl_add_name(snell_world *world, const char *text, size_t length, snl_name *name);

static inline const char *name_text(const snell_world *world, snl_name name) {
    return name ? world->text.items + name : "";
}

/* As snell_world_add_material, for a name that need not end in a zero byte. */
snell_status snl_add_material(snell_world *world, const snell_material *material, const char *name,
                              size_t name_length, uint32_t *id);

/* Adds it to the world's list. The first becomes the world's own camera too. */
snell_status snl_list_camera(snell_world *world, const snell_camera *camera);

snell_status snl_check_material_id(const snell_world *world, uint32_t material);

/* Keeps the first few different warnings, then says that there are more. */
SNL_PRINTF(2) void snl_warn(snell_world *world, const char *format, ...);

/* Checks all that does not depend on what the camera leaves open. */
snell_status snl_check_camera(const snell_camera *camera);

/* False where the two are too nearly in line, or too short, to span a plane. */
bool snl_directions_differ(vec3 a, vec3 b);

#define SNL_REFUSE_NULL() SNL_REFUSE(SNELL_BAD_ARGUMENT, "%s was given a NULL pointer", __func__)

#endif
