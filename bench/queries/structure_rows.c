/* The other structures beside the default one. */
#include "generate.h"
#include "measure.h"
#include "report.h"
#include "subject.h"
#include "utility.h"

#include <stdio.h>

static snell_scene *build(const settings *chosen, const model *geometry, snell_structure structure,
                          double *seconds) {
    snell_build_options options = subject_options(chosen, SNELL_BALANCED);
    options.structure = structure;
    return subject_make(geometry, options, NULL, seconds);
}

static void race_build(const settings *chosen, const model *geometry, snell_structure structure,
                       figure *result) {
    for (unsigned round = 0; round < chosen->rounds; round++) {
        double seconds[2];
        snell_scene_destroy(build(chosen, geometry, structure, &seconds[0]));
        snell_scene_destroy(build(chosen, geometry, SNELL_SAH, &seconds[1]));
        note_round(result, geometry->primitives, seconds[0], seconds[1]);
    }
}

static void race_single_rays(const settings *chosen, const model *geometry,
                             snell_structure structure, figure *result) {
    snell_scene *scenes[2] = {build(chosen, geometry, structure, NULL),
                              build(chosen, geometry, SNELL_SAH, NULL)};
    ray_set set = make_rays(ROW_SINGLE, geometry, scenes[1], (chosen->side / 2 + 15) / 16 * 16);
    answers found = allocate_answers(&set);
    for (unsigned round = 0; round < chosen->rounds; round++) {
        const double theirs = subject_trace(scenes[1], &set, 1, &found);
        note_round(result, set.count, subject_trace(scenes[0], &set, 1, &found), theirs);
    }
    free_answers(&found);
    release(set.rays);
    snell_scene_destroy(scenes[0]);
    snell_scene_destroy(scenes[1]);
}

void measure_structures(const settings *chosen, const model *geometry, scene_figures *figures) {
    static const snell_structure structures[] = {SNELL_MEDIAN, SNELL_GRID, SNELL_MEDIAN,
                                                 SNELL_KD_TREE};
    for (row kind = FIRST_STRUCTURE_ROW; kind < ROW_GRID_SINGLE; kind++) {
        if (chosen->rows[kind]) {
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
