/* The library's steps and boxes, as JSON for the page. */
#ifndef SNELL_VIEWER_STEPS_H
#define SNELL_VIEWER_STEPS_H

#include "exchange.h"

enum { MOST_STEPS = 30000 };

typedef struct step_source {
    const snell_scene *scene;
    const snell_stage *stage; /* NULL, or the stage that has the scene */
    const snell_world *world; /* of that stage */
} step_source;

/* The flags for snell_list_steps, from `nearFirst` and `prune`. */
uint32_t get_switches(exchange *call);

/* The rows of the matrix that takes the steps of an instance, or of SNELL_NONE, into the world. */
void find_world_matrix(const step_source *source, uint32_t instance, double matrix[12]);

/* Adds that matrix to a JSON object under the instance's number, or under -1. */
void add_matrix(json_t *matrices, const step_source *source, uint32_t instance);

/* A step's box or primitive, without anything about a ray. */
json_t *json_place(const snell_step *step);

json_t *json_cost(const snell_scene *scene, const snell_ray *ray, uint32_t flags);

/* One ray's steps, what they refer to, and the ray's cost under each setting of the switches. */
json_t *json_traversal(const step_source *source, const snell_ray *ray, uint32_t flags);

#endif
