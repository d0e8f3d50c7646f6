/* Tiles, shared out among threads, with progress and a way to stop. */
#ifndef SNELL_RENDER_JOB_H
#define SNELL_RENDER_JOB_H

#include "render/wavefront.h"

/* Works on one tile with the worker's own batches. It fails only for lack of memory, or with the
 * setup's status. */
typedef snell_status snl_tile_task(void *context, snl_wavefront *wave, size_t tile);

/* Checks the options, and replaces NULL by the defaults. */
snell_status snl_check_render_options(const snell_render_options **options);

/* Fills in a setup's camera and options, but not its light. */
snell_status snl_prepare_view(const snell_stage *stage, const snell_render_options *options,
                              uint32_t width, uint32_t height, snl_setup *setup);

/* Also sets the width of the rays' cones. */
void snl_set_samples(snl_setup *setup, uint32_t samples);

/* Fills in the rest. Afterwards, even after a failure, the lighting must be freed. */
snell_status snl_prepare_light(snl_setup *setup);

/* Runs the task for every tile, and adds up what the workers counted. */
snell_status snl_run_tiles(snl_setup *setup, const snell_render_options *options, size_t count,
                           snl_tile_task *task, void *context, snell_render_stats *total);

#endif
