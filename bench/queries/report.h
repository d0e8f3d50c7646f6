/* Markdown tables on standard output, progress on standard error, and the chart. */
#ifndef SNELL_BENCH_REPORT_H
#define SNELL_BENCH_REPORT_H

#include "rows.h"

void report_progress(const scene_figures *scene, row kind);

/* These three print nothing if no row has the figures. */
void report_summary(const scene_figures *scenes, size_t count);
void report_baseline(const scene_figures *scenes, size_t count);
void report_each_scene(const scene_figures *scenes, size_t count);

void report_spheres(const scene_figures *molecule);

/* Names each row on which too many of the two sides' answers differ. False if there is one. */
bool report_agreement(const scene_figures *scenes, size_t count);

void write_chart(const char *path, const scene_figures *scenes, size_t count, const char *machine);

#endif
