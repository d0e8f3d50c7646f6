/* A ray among boxes and planes, in doubles. Each plane is met at two distances, a little before and
 * a little after the true one, so that no walk passes by a hit. docs/exactness.md has the reasons.
 */
#ifndef SNELL_ACCEL_TRACK_H
#define SNELL_ACCEL_TRACK_H

#include "accel/examine.h"

/* A track's distances are the ray's t times `scale`, so that none overflows. */
typedef struct track {
    double origin[3]; /* about the anchor */
    double inverse[3];
    double slack[3]; /* how much sooner or later a plane may be met */
    double blur;     /* the same, as a length */
    double scale;
    double start, end; /* no hit that can still count lies outside these */
    unsigned backward[3];
} track;

typedef struct stretch {
    double entry, exit;
} stretch;

/* A t is rounded before it meets the ends of the span. */
SNL_INLINE double rounding_of(double t) {
    return fabs(t) * 0x1p-23 + 0x1p-149;
}

SNL_INLINE void shorten_track(track *own, const snl_search *search) {
    const double t = search->aim.tmax;
    own->end = is_over(search) ? t : (t + rounding_of(t)) * own->scale + DBL_MIN;
}

SNL_INLINE track make_track(const snl_search *search) {
    const snell_scene *scene = search->scene;
    const snl_aim *aim = &search->aim;
    const double speed = vec3_max_norm(vec3_from_doubles(aim->direction));
    const double pace = safe_scale(speed);
    const double reach = scene->items ? reach_of(scene->bounds) : 0;
    track made = {.scale = SNL_RARELY(pace != 1) ? 1 / pace : 1};
    for (int axis = 0; axis < 3; axis++) {
        made.origin[axis] = aim->origin[axis] - scene->anchor[axis];
    }
    made.blur =
        0x1p-38 * (scene->looseness * vec3_max_norm(vec3_from_doubles(made.origin)) + reach) +
        (scene->doubles ? 0x1p-23 * reach + 0x1p-148 : 0);
    for (int axis = 0; axis < 3; axis++) {
        const double slowness =
            1 / greater(fabs(aim->direction[axis]) * pace, 0x1p-40 * (speed * pace));
        made.backward[axis] = aim->direction[axis] < 0;
        made.inverse[axis] = made.backward[axis] ? -slowness : slowness;
        made.slack[axis] = made.blur * slowness;
    }
    made.start = (aim->tmin - rounding_of(aim->tmin)) * made.scale - DBL_MIN;
    shorten_track(&made, search);
    return made;
}

SNL_INLINE double distance_to(const track *own, size_t axis, double plane) {
    return (plane - own->origin[axis]) * own->inverse[axis];
}

/* Where the track is within a box: nowhere unless entry <= exit. */
SNL_INLINE stretch pass_through(const track *own, snl_bounds box) {
    stretch within = {own->start, own->end};
    for (size_t axis = 0; axis < 3; axis++) {
        const double sides[2] = {box.lower[axis], box.upper[axis]};
        within.entry = greater(
            distance_to(own, axis, sides[own->backward[axis]]) - own->slack[axis], within.entry);
        within.exit = lesser(distance_to(own, axis, sides[!own->backward[axis]]) + own->slack[axis],
                             within.exit);
    }
    return within;
}

/* Tests the scene's own box, and logs that. */
SNL_INLINE stretch enter_scene(const snl_search *search, const track *own, bool logged) {
    const snell_scene *scene = search->scene;
    if (scene->items == 0) {
        return (stretch){1, 0};
    }
    if (logged) {
        snl_log_box(search, SNELL_STEP_TEST_BOX, scene->bounds, 0, false);
    }
    return pass_through(own, scene->bounds);
}

#endif
