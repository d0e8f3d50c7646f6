/* Primitives built a second, and the bytes that each then takes. */
#include "measure.h"
#include "race.h"
#include "report.h"
#include "subject.h"
#include "utility.h"

#include <string.h>

enum { SMALL_SCENES = 500, SMALL_SCENE_TRIANGLES = 64 };

static void race_builds(const settings *chosen, const peer *embree, const model *geometry, row kind,
                        figure *result) {
    const bool fast = kind == ROW_FAST_BUILD;
    const bool threaded = kind == ROW_THREADED_BUILD;
    const enum RTCBuildQuality quality = fast ? RTC_BUILD_QUALITY_LOW : RTC_BUILD_QUALITY_MEDIUM;
    snell_build_options options = subject_options(chosen, fast ? SNELL_FAST_BUILD : SNELL_BALANCED);
    const opponent against = threaded ? AGAINST_ITSELF : AGAINST_EMBREE;
    for (race turn = start_race(chosen, against, geometry->primitives, result); next_turn(&turn);) {
        double seconds = 0;
        if (turn.is_reference && !threaded) {
            rtcReleaseScene(peer_build(embree, geometry, LAYOUT_PLAIN, quality, false, &seconds));
        } else {
            options.threads = threaded && !turn.is_reference ? 2 : 1;
            subject_destroy(
                subject_build(&chosen->builds[turn.build], geometry, options, NULL, &seconds));
        }
        note_turn(&turn, seconds);
    }
}

/* A run of the model's triangles from `first`, with vertices of its own. */
static model cut_small_scene(const model *geometry, size_t first) {
    model small = allocate_mesh(3 * SMALL_SCENE_TRIANGLES, SMALL_SCENE_TRIANGLES);
    for (uint32_t i = 0; i < small.vertex_count; i++) {
        const uint32_t *corners = geometry->triangles[(first + i / 3) % geometry->primitives];
        memcpy(small.vertices[i], geometry->vertices[corners[i % 3]], sizeof *small.vertices);
        small.triangles[i / 3][i % 3] = i;
    }
    return small;
}

static void race_small_builds(const settings *chosen, const peer *embree, const model *geometry,
                              figure *result) {
    model *models = allocate(SMALL_SCENES, sizeof *models);
    for (size_t i = 0; i < SMALL_SCENES; i++) {
        models[i] = cut_small_scene(geometry, geometry->primitives * i / SMALL_SCENES);
    }
    const snell_build_options options = subject_options(chosen, SNELL_BALANCED);
    const size_t triangles = SMALL_SCENES * SMALL_SCENE_TRIANGLES;
    for (race turn = start_race(chosen, AGAINST_EMBREE, triangles, result); next_turn(&turn);) {
        if (turn.is_reference) {
            note_turn(&turn, peer_build_and_release(embree, models, SMALL_SCENES));
            continue;
        }
        const library *api = &chosen->builds[turn.build];
        const double start = seconds_now();
        for (size_t i = 0; i < SMALL_SCENES; i++) {
            subject_destroy(subject_build(api, &models[i], options, NULL, NULL));
        }
        note_turn(&turn, seconds_now() - start);
    }
    for (size_t i = 0; i < SMALL_SCENES; i++) {
        free_model(&models[i]);
    }
    release(models);
}

static void weigh(const settings *chosen, const peer *embree, const model *geometry,
                  figure *result) {
    const double primitives = (double)geometry->primitives;
    const double theirs = embree ? (double)peer_bytes(embree, geometry) / primitives : 0;
    for (size_t build = 0; build < chosen->build_count; build++) {
        const subject built = subject_build(&chosen->builds[build], geometry,
                                            subject_options(chosen, SNELL_BALANCED), NULL, NULL);
        result->snell[build] = (double)subject_bytes(built) / primitives;
        result->reference[build] = theirs;
        subject_destroy(built);
    }
}

void measure_building(const settings *chosen, const peer *embree, const model *geometry,
                      scene_figures *figures) {
    static const row ROWS[] = {ROW_BUILD, ROW_FAST_BUILD, ROW_MEMORY, ROW_THREADED_BUILD,
                               ROW_SMALL_BUILDS};
    for (size_t i = 0; i < COUNT_OF(ROWS); i++) {
        const row kind = ROWS[i];
        if (!wants_row(chosen, kind)) {
            continue;
        }
        if (kind == ROW_MEMORY) {
            weigh(chosen, embree, geometry, &figures->rows[kind]);
        } else if (kind == ROW_SMALL_BUILDS) {
            race_small_builds(chosen, embree, geometry, &figures->rows[kind]);
        } else {
            race_builds(chosen, embree, geometry, kind, &figures->rows[kind]);
        }
        report_progress(figures, kind);
    }
}
