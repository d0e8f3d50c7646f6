/* From the ids of a batch's hits to what shades each. */
#ifndef SNELL_RENDER_SURVEY_H
#define SNELL_RENDER_SURVEY_H

#include "render/lit_points.h"
#include "render/stage.h"

/* Both arrays of pointers are padded to a multiple of SNL_MOST_LANES. */
typedef struct snl_survey {
    const float *look_of[SNL_BATCH];  /* each points to a snl_look */
    const float *curve_of[SNL_BATCH]; /* and to a snl_curve, if the stage has any */
    unsigned traits;                  /* those that any look has */
    bool curved;                      /* whether any hit is on a curve */
    size_t hit_count;
    snl_curve curves[SNL_BATCH];
    snl_look own_looks[SNL_BATCH];   /* for the hits whose materials vary */
    snl_curve own_curves[SNL_BATCH]; /* and for those with normal maps */
} snl_survey;

/* A miss gets the look of the sky. */
void snl_survey_hits(const snell_stage *stage, const snl_look *sky, const snell_hit *hits,
                     size_t count, snl_survey *survey);

/* Gives a hit the shading normal that a map has bent. */
void snl_set_normal(snl_survey *survey, size_t index, quad normal);

/* For a hit, until it is given a look of its own. */
static inline const snl_finish *surveyed_finish(const snl_survey *survey, size_t index) {
    _Static_assert(offsetof(snl_finish, look) == 0, "a finish starts with its look");
    return (const snl_finish *)survey->look_of[index];
}

/* NULL if the stage has none. */
static inline const snl_curve *surveyed_curve(const snell_stage *stage, const snl_survey *survey,
                                              size_t index) {
    return stage->has_smooth ? (const snl_curve *)survey->curve_of[index] : NULL;
}

/* The wide loops reach the same verdict. */
static inline bool comes_from_outside(const snell_ray *ray, const snell_surface *surface) {
    return quad_dot(quad_load_xyz(surface->normal), quad_load_xyz(ray->direction)) <= 0;
}

/* Takes each ray that has hit a hidden side on to the first side that it can see. */
void snl_pass_hidden_sides(const snell_stage *stage, const snell_ray *rays, snell_hit *hits,
                           snell_surface *surfaces, size_t count);

#endif
