/* The other structures beside the default one. */
#include "generate.h"
#include "measure.h"
#include "race.h"
#include "report.h"
#include "subject.h"
#include "utility.h"

#include <stdio.h>

static subject build_structure(const settings *chosen, size_t build, const model *geometry,
                               snell_structure structure, double *seconds) {
    snell_build_options options = subject_options(chosen, SNELL_BALANCED);
    options.structure = structure;
    return subject_build(&chosen->builds[build], geometry, options, NULL, seconds);
}

static void race_build(const settings *chosen, const model *geometry, snell_structure structure,
                       figure *result) {
    const size_t count = geometry->primitives;
    for (race turn = start_race(chosen, AGAINST_ITSELF, count, result); next_turn(&turn);) {
        double seconds = 0;
        subject_destroy(build_structure(chosen, turn.build, geometry,
                                        turn.is_reference ? SNELL_SAH : structure, &seconds));
        note_turn(&turn, seconds);
    }
}

static void race_single_rays(const settings *chosen, const model *geometry,
                             snell_structure structure, figure *result) {
    subject scenes[MAX_BUILDS] = {0};
    subject defaults[MAX_BUILDS] = {0};
    for (size_t build = 0; build < chosen->build_count; build++) {
        scenes[build] = build_structure(chosen, build, geometry, structure, NULL);
        defaults[build] = build_structure(chosen, build, geometry, SNELL_SAH, NULL);
    }
    ray_set set = make_rays(ROW_DIFFUSE, &geometry->camera, defaults[THIS_BUILD].scene,
                            smaller_side(chosen, 2));
    set.style.per_call = 1;
    answers found = allocate_answers(&set);
    for (race turn = start_race(chosen, AGAINST_ITSELF, set.count, result); next_turn(&turn);) {
        const subject built = (turn.is_reference ? defaults : scenes)[turn.build];
        note_turn(&turn, subject_trace(built, &set, 1, &found));
    }
    free_answers(&found);
    release(set.rays);
    for (size_t build = 0; build < chosen->build_count; build++) {
        subject_destroy(scenes[build]);
        subject_destroy(defaults[build]);
    }
}

void measure_structures(const settings *chosen, const model *geometry, scene_figures *figures) {
    static const snell_structure structures[] = {SNELL_MEDIAN, SNELL_GRID, SNELL_MEDIAN,
                                                 SNELL_KD_TREE};
    for (row kind = FIRST_STRUCTURE_ROW; kind < ROW_GRID_SINGLE; kind++) {
        if (wants_row(chosen, kind)) {
            (kind < ROW_MEDIAN_SINGLE ? race_build : race_single_rays)(
                chosen, geometry, structures[kind - FIRST_STRUCTURE_ROW], &figures->rows[kind]);
            report_progress(figures, kind);
        }
    }
}

void measure_grid_in_dust(const settings *chosen, scene_figures *figures) {
    model dust = generate_dust(500000);
    snprintf(figures->name, sizeof figures->name, "%s", dust.camera.name);
    figures->primitives = dust.primitives;
    race_single_rays(chosen, &dust, SNELL_GRID, &figures->rows[ROW_GRID_SINGLE]);
    report_progress(figures, ROW_GRID_SINGLE);
    free_model(&dust);
}
