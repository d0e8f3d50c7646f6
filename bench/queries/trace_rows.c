/* Rays a second. Embree's modes are ranked on samples of the rays, and the best then alternate
 * with Snell on all of them. */
#include "measure.h"
#include "report.h"
#include "subject.h"
#include "utility.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_MODES = 12,
    SHORTLIST = 4,
    ROBUST_SHORTLIST = 2,
    /* Odd, so that a sample does not keep to the same columns of the picture. */
    SMALL_SAMPLE_STRIDE = 41,
    LARGE_SAMPLE_STRIDE = 17
};

typedef struct contest {
    const settings *chosen;
    const snell_scene *scene;
    const peer *embree;
    RTCScene trees[2][2]; /* by robustness, then by high quality */
} contest;

typedef struct entrant {
    peer_mode mode;
    double seconds;
} entrant;

/* Single rays ignore the coherent hint. */
static size_t list_modes(const contest *field, const ray_set *set, entrant modes[MAX_MODES]) {
    size_t count = 0;
    for (unsigned choice = 0; choice < 16; choice++) {
        bool high_quality = choice & 1;
        bool packets = choice & 2;
        bool coherent = choice & 4;
        if (packets ? !set->one_at_a_time : !coherent) {
            modes[count++].mode = (peer_mode){.scene = field->trees[0][high_quality],
                                              .width = packets ? field->embree->packet_width : 1,
                                              .high_quality = high_quality,
                                              .coherent = coherent,
                                              .prepared = choice & 8};
        }
    }
    return count;
}

static int by_seconds(const void *left, const void *right) {
    double difference = ((const entrant *)left)->seconds - ((const entrant *)right)->seconds;
    return (difference > 0) - (difference < 0);
}

/* Gives each its best time on one sample. */
static void time_on_sample(entrant *modes, size_t count, const ray_set *set, size_t stride,
                           unsigned rounds) {
    ray_set sample = sample_rays(set, stride);
    float *distances = allocate(sample.count + PEER_SPARE, sizeof *distances);
    for (unsigned round = 0; round < rounds; round++) {
        for (size_t i = 0; i < count; i++) {
            double seconds = peer_trace(&modes[i].mode, &sample, distances);
            modes[i].seconds = round ? lesser(modes[i].seconds, seconds) : seconds;
        }
    }
    release(distances);
    release(sample.rays);
}

/* Leaves the two fastest modes first. Returns the robust mode's speed as a share of the fastest's,
 * or 0 in a quick run. */
static double rank_modes(const contest *field, const ray_set *set, entrant modes[MAX_MODES]) {
    size_t count = list_modes(field, set, modes);
    time_on_sample(modes, count, set, SMALL_SAMPLE_STRIDE, 2);
    qsort(modes, count, sizeof *modes, by_seconds);
    if (field->chosen->quick) {
        return 0;
    }
    entrant *robust = modes + SHORTLIST;
    for (size_t i = 0; i < ROBUST_SHORTLIST; i++) {
        robust[i] = modes[i];
        robust[i].mode.scene = field->trees[1][modes[i].mode.high_quality];
    }
    time_on_sample(modes, SHORTLIST + ROBUST_SHORTLIST, set, LARGE_SAMPLE_STRIDE, 4);
    qsort(modes, SHORTLIST, sizeof *modes, by_seconds);
    qsort(robust, ROBUST_SHORTLIST, sizeof *modes, by_seconds);
    return modes[0].seconds / robust[0].seconds;
}

peer_mode choose_peer_mode(const settings *chosen, const peer *embree, RTCScene trees[2],
                           const ray_set *set) {
    entrant modes[MAX_MODES];
    rank_modes(&(contest){chosen, NULL, embree, {{trees[0], trees[1]}, {trees[0], trees[1]}}}, set,
               modes);
    return modes[0].mode;
}

void name_peer_mode(const peer_mode *mode, figure *result) {
    snprintf(result->mode, sizeof result->mode, "%s, %u wide%s%s",
             mode->high_quality ? "high" : "medium", mode->width,
             mode->coherent ? ", coherent" : "", mode->prepared ? ", prepared" : "");
}

bool distances_differ(const snell_ray *ray, double ours, double theirs) {
    const double reach = vec3_max_norm(vec3_from_floats(ray->origin));
    return ours != theirs && !(fabs(ours - theirs) <= 1e-4 * lesser(ours, theirs) + 1e-5 * reach);
}

static size_t count_differing(const ray_set *set, const answers *ours, const float *theirs) {
    size_t differing = 0;
    for (size_t i = 0; i < set->count; i++) {
        differing += set->occlusion ? ours->occluded[i] != (theirs[i] == 0)
                                    : distances_differ(&set->rays[i], ours->hits[i].t, theirs[i]);
    }
    return differing;
}

static double time_snell(const contest *field, const ray_set *set, answers *found) {
    if (field->chosen->kernel == SNL_KERNEL_AUTOMATIC) {
        return subject_trace(field->scene, set, 1, found);
    }
    return subject_trace_with(field->scene, set, field->chosen->kernel, found, &(snl_tally){0});
}

static void race_embree(const contest *field, const ray_set *set, answers *found, figure *result) {
    entrant modes[MAX_MODES];
    double robust_share = rank_modes(field, set, modes);
    float *distances = allocate(set->count, sizeof *distances);
    for (unsigned round = 0; round < field->chosen->rounds; round++) {
        /* A sample can misjudge a close pair, so the runner-up gets one full run too. */
        size_t finalists = round == 0 && !field->chosen->quick ? 2 : 1;
        for (size_t i = 0; i < finalists; i++) {
            modes[i].seconds = peer_trace(&modes[i].mode, set, distances);
            result->baseline = greater(result->baseline, speed(set->count, modes[i].seconds));
        }
        qsort(modes, finalists, sizeof *modes, by_seconds);
        result->snell = greater(result->snell, speed(set->count, time_snell(field, set, found)));
    }
    name_peer_mode(&modes[0].mode, result);
    result->robust = result->baseline * robust_share;
    result->differing = count_differing(set, found, distances);
    release(distances);
}

static void measure_row(const contest *field, const ray_set *set, figure *result) {
    answers found = allocate_answers(set);
    result->rays = set->count;
    subject_trace_with(field->scene, set, field->chosen->kernel, &found, &result->tally);
    if (field->embree) {
        race_embree(field, set, &found, result);
    } else {
        for (unsigned round = 0; round < field->chosen->rounds; round++) {
            double seconds = time_snell(field, set, &found);
            result->snell = greater(result->snell, speed(set->count, seconds));
        }
    }
    free_answers(&found);
}

static void measure_threads(const contest *field, const ray_set *set, figure *result) {
    answers found = allocate_answers(set);
    for (unsigned round = 0; round < field->chosen->rounds; round++) {
        double one = subject_trace(field->scene, set, 1, &found);
        double two = subject_trace(field->scene, set, 2, &found);
        result->baseline = greater(result->baseline, speed(set->count, one));
        result->snell = greater(result->snell, speed(set->count, two));
    }
    free_answers(&found);
}

static void build_trees(contest *field, const model *geometry) {
    for (int robust = 0; robust <= !field->chosen->quick; robust++) {
        RTCScene *trees = field->trees[robust];
        trees[0] = peer_build(field->embree, geometry, RTC_BUILD_QUALITY_MEDIUM, robust, NULL);
        trees[1] = peer_build(field->embree, geometry, RTC_BUILD_QUALITY_HIGH, robust, NULL);
    }
}

void measure_tracing(const settings *chosen, const peer *embree, const model *geometry,
                     scene_figures *figures) {
    contest field = {.chosen = chosen, .embree = embree};
    snell_scene *scene = NULL;
    for (row kind = 0; kind < ROW_COUNT; kind++) {
        bool threaded = kind == ROW_THREADED_TRACE;
        if (!chosen->rows[kind] || (kind >= RAY_ROW_COUNT && !threaded)) {
            continue;
        }
        if (!scene) {
            field.scene = scene = subject_build(chosen, geometry, chosen->trace_quality, 1, NULL);
            if (embree && !threaded) {
                build_trees(&field, geometry);
            }
        }
        ray_set set = make_rays(threaded ? ROW_DIFFUSE : kind, geometry, scene, chosen->side);
        if (set.count > 0) {
            (threaded ? measure_threads : measure_row)(&field, &set, &figures->rows[kind]);
            report_progress(figures, kind);
        }
        release(set.rays);
    }
    for (size_t i = 0; i < 4; i++) {
        if (field.trees[i / 2][i % 2]) {
            rtcReleaseScene(field.trees[i / 2][i % 2]);
        }
    }
    snell_scene_destroy(scene);
}
