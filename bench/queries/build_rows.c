/* Primitives built a second, and the bytes that each then takes. */
#include "measure.h"
#include "report.h"
#include "subject.h"

static double snell_build_speed(const settings *chosen, const model *geometry,
                                snell_quality quality, unsigned threads) {
    double seconds = 0;
    snell_scene_destroy(subject_build(chosen, geometry, quality, threads, &seconds));
    return speed(geometry->primitives, seconds);
}

static double peer_build_speed(const peer *embree, const model *geometry,
                               enum RTCBuildQuality quality) {
    double seconds = 0;
    rtcReleaseScene(peer_build(embree, geometry, quality, false, &seconds));
    return speed(geometry->primitives, seconds);
}

static figure race_builds(const settings *chosen, const peer *embree, const model *geometry,
                          row kind) {
    bool fast = kind == ROW_FAST_BUILD;
    bool threaded = kind == ROW_THREADED_BUILD;
    snell_quality quality = fast ? SNELL_FAST_BUILD : SNELL_BALANCED;
    figure best = {0};
    for (unsigned round = 0; round < chosen->rounds; round++) {
        double baseline = 0;
        if (threaded) {
            baseline = snell_build_speed(chosen, geometry, quality, 1);
        } else if (embree) {
            baseline = peer_build_speed(embree, geometry,
                                        fast ? RTC_BUILD_QUALITY_LOW : RTC_BUILD_QUALITY_MEDIUM);
        }
        best.baseline = greater(best.baseline, baseline);
        best.snell =
            greater(best.snell, snell_build_speed(chosen, geometry, quality, threaded ? 2 : 1));
    }
    return best;
}

static figure weigh(const settings *chosen, const peer *embree, const model *geometry) {
    snell_scene *scene = subject_build(chosen, geometry, SNELL_BALANCED, 1, NULL);
    double primitives = (double)geometry->primitives;
    figure bytes = {.snell = (double)snell_describe(scene).bytes / primitives,
                    .baseline = embree ? (double)peer_bytes(embree, geometry) / primitives : 0};
    snell_scene_destroy(scene);
    return bytes;
}

void measure_building(const settings *chosen, const peer *embree, const model *geometry,
                      scene_figures *figures) {
    for (row kind = RAY_ROW_COUNT; kind < FIRST_QUERY_ROW; kind++) {
        if (chosen->rows[kind] && kind != ROW_THREADED_TRACE) {
            figures->rows[kind] = kind == ROW_MEMORY ? weigh(chosen, embree, geometry)
                                                     : race_builds(chosen, embree, geometry, kind);
            report_progress(figures, kind);
        }
    }
}
