/* Where a hit lies in its textures. */
#ifndef SNELL_RENDER_MATERIAL_COORDINATES_H
#define SNELL_RENDER_MATERIAL_COORDINATES_H

#include "render/material/texture.h"

typedef struct snl_coordinates {
    double uv[2];
    vec3 gradients[2]; /* of u and v, along the surface */
} snl_coordinates;

/* `which` chooses a mesh's first or second coordinates. All zero where there are none. */
snl_coordinates snl_find_coordinates(const snl_texture_query *query, int which,
                                     bool with_gradients);

/* From the shape's coordinates to the image's. */
static inline snl_coordinates map_coordinates(const snl_coordinates *own,
                                              const snell_texture *texture) {
    snl_coordinates mapped;
    for (size_t i = 0; i < 2; i++) {
        const float *row = texture->matrix + 3 * i;
        mapped.uv[i] = row[0] * own->uv[0] + row[1] * own->uv[1] + row[2];
        mapped.gradients[i] =
            vec3_along(vec3_scale(own->gradients[0], row[0]), own->gradients[1], row[1]);
    }
    return mapped;
}

/* False if the triangle has none. */
static inline bool corner_uvs(const snl_mesh *mesh, size_t triangle, int which, snl_uv corners[3]) {
    const snl_triple *triangles =
        mesh->uv_triangles.count ? mesh->uv_triangles.items : mesh->triangles.items;
    for (int i = 0; i < 3; i++) {
        const uint32_t index = triangles[triangle].at[i];
        if (index >= mesh->uvs[which].count) {
            return false;
        }
        corners[i] = mesh->uvs[which].items[index];
    }
    return true;
}

#endif
