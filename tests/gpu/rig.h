/* Scenes and rays for the GPU's tests, and the comparison with the processor's exact answers. */
#ifndef SNELL_TESTS_GPU_RIG_H
#define SNELL_TESTS_GPU_RIG_H

#include "support/random.h"
#include "support/status.h"

#include <stdlib.h>
#include <string.h>

static const vec3 HERE = {0, 0, 0};

enum { TRIANGLES = 1, SPHERES = 2, BOXES = 4, CONES = 8, INSTANCES = 16, EVERYTHING = 31 };

/* Shapes within about 10 of `center`: a rolling terrain, loose triangles and solids, some of them
 * dropped, and instances that turn, stretch, shear and mirror. Each geometry and instance has a
 * mask. The same arguments give the same shapes. */
snell_status build_yard(unsigned contents, vec3 center, uint32_t device, snell_scene **scene);

/* One yard, built twice. */
typedef struct twins {
    snell_scene *exact, *gpu;
} twins;

twins build_twins(unsigned contents, vec3 center);
void destroy_twins(twins scenes);

/* From anywhere in and around a yard, some with a span that starts late or ends early. The caller
 * frees these, and the hits. */
snell_ray *scatter_rays(size_t count, vec3 center, uint64_t seed);
snell_hit *trace_all(const snell_scene *scene, const snell_ray *rays, size_t count,
                     const snell_query *query);

/* The same ids, t within 1e-4 of a unit length and of itself, and u and v within 0.01. */
bool hits_agree(const snell_hit *found, const snell_hit *exact, const snell_ray *ray);

/* At least 99.99% of the nearest hits agree, and of the occlusions; and enough rays hit, and miss,
 * for that to mean something. Returns the number of hits that differ. */
size_t assert_agreement(twins scenes, const snell_ray *rays, size_t count,
                        const snell_query *query);

/* A camera above a yard. */
snell_pixel_rays yard_camera(uint32_t columns, uint32_t rows, bool parallel);
snell_ray *rays_of_pixels(const snell_pixel_rays *pixels);

#endif
