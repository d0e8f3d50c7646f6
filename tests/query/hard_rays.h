/* Seeded rays aimed at the corners, edges and planes of a soup's own shapes, so that they are hard
 * at any scale. */
#ifndef SNELL_TESTS_QUERY_HARD_RAYS_H
#define SNELL_TESTS_QUERY_HARD_RAYS_H

#include "hard_soups.h"

enum { RUN_LENGTH = 256 };

/* The rays of each RUN_LENGTH are unrelated, or make a bundle that suits the packet kernel: from
 * one origin, to one end point, parallel, or nearly so. The soup must not be empty. */
void make_hard_rays(rng *random, const soup *shapes, snell_ray *rays, size_t count);

/* From near the origin to corners and edges, reached at t = 1, with every other run a bundle. In a
 * large soup they cost little, unlike hard rays from so far away that every hit has the same t. */
void make_inner_rays(rng *random, const soup *shapes, snell_ray *rays, size_t count);

/* A picture's rays, row by row, from outside the soup or, if `parallel`, from a grid of origins. */
void make_picture_rays(rng *random, const soup *shapes, bool parallel, size_t width,
                       snell_ray *rays, size_t count);

/* A corner of the triangle, or a point on an edge or inside, give or take a rounding error. */
vec3 pick_point(rng *random, const triangle *shape);

/* tmin is 0 and tmax infinite. */
snell_ray make_ray(vec3 origin, vec3 direction);

/* Makes the ray bad in one of the ways that a ray can be. */
void spoil_ray(rng *random, snell_ray *ray);

#endif
