/* Lights for a world that has none, placed as a photographer would: a warm key light above and to
 * one side, a weaker and cooler one from elsewhere, and fill that casts no shadow. Their strength
 * follows from the view, so the exposure is right at any scale. */
#include "base/order.h"
#include "render/autoview/probe.h"
#include "render/lighting.h"

#include <stdlib.h>

enum { TRIAL_RAYS = 400 };

static const vec3 warm = {1, 0.88, 0.72};
static const vec3 cool = {0.62, 0.8, 1};

/* The strength is the radiance of a white surface that faces the lamp. */
static snl_lamp make_lamp(snl_lamp_kind kind, vec3 position, vec3 tint, double strength,
                          bool casts_shadow) {
    return (snl_lamp){.kind = kind,
                      .shift = SNL_EVERY_SHIFT,
                      .casts_shadow = casts_shadow,
                      .position = kind == SNL_SUN ? vec3_normalize(position) : position,
                      .intensity = vec3_scale(tint, SNL_PI * strength)};
}

/* How well a lamp lights what the probe saw, from 0 to 1. Slanting light counts for much. */
static double coverage_by(const snl_probe *probe, snl_lamp lamp) {
    snell_ray rays[TRIAL_RAYS];
    double cosines[TRIAL_RAYS];
    bool occluded[TRIAL_RAYS];
    size_t count = 0;
    for (size_t i = 0; i < probe->count; i++) {
        const snell_surface *surface = &probe->surfaces[i];
        vec3 normal = vec3_from_floats(surface->normal);
        bool behind = vec3_dot(normal, vec3_from_floats(probe->rays[i].direction)) > 0;
        normal = vec3_scale(normal, behind ? -1 : 1);
        vec3 origin = vec3_along(vec3_from_doubles(surface->position), normal, surface->clearance);
        vec3 toward = lamp.kind == SNL_SUN ? lamp.position : vec3_sub(lamp.position, origin);
        if (is_hit(&probe->hits[i])) {
            cosines[count] = sqrt(greater(vec3_dot(normal, vec3_normalize(toward)), 0));
            rays[count++] = make_ray(origin, toward, lamp.kind == SNL_SUN ? INFINITY : 1);
        }
    }
    if (!count) {
        return 1;
    }
    (void)snell_occluded(probe->stage->scene, rays, occluded, count, &snl_on_this_thread);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += occluded[i] ? 0 : cosines[i];
    }
    return sum / (double)count;
}

/* The best place for a lamp on one side of the view (1: right, -1: left). It is reached from the
 * eye by straight, free steps, so it is in the same room. */
static snl_lamp place_indoors(const snl_probe *probe, const snl_pinhole *view, double side,
                              double *coverage) {
    static const double advances[] = {0.2, 0.4, 0.65};
    static const double sideways[] = {0.4, 0.9, 1.8};
    double distance = snl_probe_distance(probe, 0.5);
    double ahead = lesser(snl_free_distance(probe, view->eye, view->forward), distance);
    snl_lamp best = make_lamp(SNL_STEADY_POINT, view->eye, warm, 1, true);
    double best_score = 0;
    for (int i = 0; i < 9; i++) {
        vec3 start = vec3_along(view->eye, view->forward, advances[i / 3] * ahead);
        vec3 direction = vec3_normalize(pinhole_vector(view, side * sideways[i % 3], 1, 0));
        double reach = 0.7 * lesser(snl_free_distance(probe, start, direction), distance);
        snl_lamp lamp =
            make_lamp(SNL_STEADY_POINT, vec3_along(start, direction, reach), warm, 1, true);
        /* Light from beside the eye covers everything, and shows nothing. */
        double covered = coverage_by(probe, lamp);
        double score = covered * sqrt(vec3_length(vec3_sub(lamp.position, view->eye)));
        if (score > best_score) {
            best_score = score;
            best = lamp;
            *coverage = covered;
        }
    }
    return best;
}

/* It has its strength at the mean distance of what it lights. The room darkens with depth, but even
 * beside the lamp it is only half as bright again. */
static snl_lamp make_fading_lamp(const snl_probe *probe, vec3 position, double strength) {
    double distance = 0;
    for (size_t i = 0; i < probe->count; i++) {
        vec3 offset = vec3_sub(vec3_from_doubles(probe->surfaces[i].position), position);
        distance += is_hit(&probe->hits[i]) ? vec3_length(offset) : 0;
    }
    distance /= snl_probe_coverage(probe) * (double)probe->count;
    snl_lamp lamp = make_lamp(SNL_POINT, position, warm, strength * 3 * distance * distance, true);
    lamp.radius = sqrt(2) * distance;
    return lamp;
}

static void light_indoors(const snl_probe *probe, const snl_pinhole *view, snl_lamp *lamps) {
    double left_coverage = 0;
    double right_coverage = 0;
    vec3 left = place_indoors(probe, view, -1, &left_coverage).position;
    vec3 right = place_indoors(probe, view, 1, &right_coverage).position;
    bool left_leads = left_coverage > 0.9 * right_coverage;
    lamps[0] = make_fading_lamp(probe, left_leads ? left : right, 0.74);
    lamps[1] = make_lamp(SNL_STEADY_POINT, left_leads ? right : left, cool, 0.15, true);
    lamps[2] = make_lamp(SNL_SUN, pinhole_vector(view, 0.3, 0, -1), cool, 0.05, false);
    lamps[3] = make_lamp(SNL_SUN, view->up, cool, 0.1, false);
}

static void light_outdoors(const snl_pinhole *view, snl_lamp key, snl_lamp *lamps) {
    lamps[0] = key;
    lamps[1] = make_lamp(SNL_SUN, pinhole_vector(view, 1, 0.6, 0.55), cool, 0.38, true);
    lamps[2] = make_lamp(SNL_SUN, pinhole_vector(view, 0.35, -0.15, -1), cool, 0.17, false);
    lamps[3] = make_lamp(SNL_SUN, view->up, cool, 0.04, false);
}

snell_status snl_choose_lamps(const snell_stage *stage, const snl_pinhole *view,
                              snl_lamp lamps[SNL_AUTOMATIC_LAMPS]) {
    snl_probe *probe = snl_create_probe(stage);
    if (!probe) {
        return SNL_REFUSE_MEMORY();
    }
    snl_probe_view(probe, view, TRIAL_RAYS);
    /* A lamp at the eye reaches all that is seen. A sun must do half as well; if it cannot from the
     * side, it may from nearer the camera, as into a box. */
    double enough = coverage_by(probe, make_lamp(SNL_STEADY_POINT, view->eye, warm, 1, true)) / 2;
    snl_lamp sun = make_lamp(SNL_SUN, pinhole_vector(view, -0.8, 0.75, -0.65), warm, 0.9, true);
    if (coverage_by(probe, sun) < enough) {
        sun = make_lamp(SNL_SUN, pinhole_vector(view, -0.25, 0.2, -1), warm, 0.75, true);
    }
    if (coverage_by(probe, sun) >= enough) {
        light_outdoors(view, sun, lamps);
    } else {
        light_indoors(probe, view, lamps);
    }
    free(probe);
    return SNELL_OK;
}

static double irradiance_from(const snl_beam *beam, vec3 point) {
    const vec3 offset = vec3_scale(vec3_sub(rgb_widen(beam->position), point), beam->inverse_unit);
    return rgb_luminance(beam->intensity) / (beam->steady ? 1 : vec3_dot(offset, offset) + 1e-12);
}

snell_status snl_meter_beams(const snell_stage *stage, const snl_pinhole *view,
                             const snl_lighting *lighting, float *level) {
    snl_probe *probe = snl_create_probe(stage);
    if (!probe) {
        return SNL_REFUSE_MEMORY();
    }
    snl_probe_view(probe, view, TRIAL_RAYS);
    double sums[TRIAL_RAYS];
    size_t count = 0;
    for (size_t i = 0; i < probe->count; i++) {
        sums[count] = 0;
        for (size_t j = 0; is_hit(&probe->hits[i]) && j < lighting->beams.count; j++) {
            sums[count] += irradiance_from(&lighting->beams.items[j],
                                           vec3_from_doubles(probe->surfaces[i].position));
        }
        count += sums[count] > 0;
    }
    free(probe);
    qsort(sums, count, sizeof *sums, snl_compare_doubles);
    /* About half of a lamp's light is lost to the cosine. */
    *level = count ? (float)lesser(sums[count / 2] / (2 * SNL_PI), 1e28) : 1;
    return SNELL_OK;
}
