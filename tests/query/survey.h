/* Every query's answers for some rays and their origins, so that two scenes can be held to the same
 * bits. */
#ifndef SNELL_TESTS_QUERY_SURVEY_H
#define SNELL_TESTS_QUERY_SURVEY_H

#include "paths.h"

snell_builder *new_builder(void);
snell_scene *build_scene(const snell_builder *builder, const snell_build_options *options);

/* Adds triangles that are nine numbers each. */
void add_triangles(snell_builder *builder, const void *corners, snell_scalar type, size_t count);

snell_ray64 ray_between(vec3 origin, vec3 direction);
snell_hit64 trace_one(const snell_scene *scene, snell_ray64 ray, const snell_query *query);

/* Fails unless every query gives the same bits on both. `rules` may be NULL. */
void check_same_answers(const snell_scene *scene, const snell_scene *reference,
                        const snell_ray64 *rays, size_t count, const snell_query *rules,
                        const char *name);

/* The same against brute force, for another third of all structures and instruction sets each time.
 */
void check_every_build(const snell_builder *builder, const snell_ray64 *rays, size_t count,
                       const snell_query *rules, const char *name);

/* A hard trial in doubles: each point p becomes p * scale + shift, and directions are multiplied by
 * scale * pace. */
typedef struct wide_form {
    double scale, shift[3], pace;
} wide_form;

typedef struct wide_trial {
    trial floats;
    double *corners, *spheres, *boxes, *cones;
    snell_ray64 *rays;
    snell_builder
        *builder; /* triangles are geometry 0; each box has a capped cone on its diagonal */
} wide_trial;

wide_trial start_wide_trial(uint64_t seed, soup_form form, wide_form change, size_t size,
                            size_t count);
void end_wide_trial(wide_trial *test);

#endif
