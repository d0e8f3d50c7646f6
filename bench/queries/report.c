#include "report.h"

#include <stdio.h>

static const double WORST_SCENE_FLOOR = 0.7;
static const double MOST_DIFFERING_PERCENT = 0.5;

static double share(size_t part, size_t whole) {
    return whole ? (double)part / (double)whole : 0;
}

static double differing_percent(const figure *measured) {
    return 100 * share(measured->differing, measured->rays);
}

void report_progress(const scene_figures *scene, row kind) {
    const figure *measured = &scene->rows[kind];
    fprintf(stderr, "%-12s %-21s %7.2f", scene->name, ROW_GOALS[kind].name,
            measured->snell[THIS_BUILD]);
    if (measured->reference[THIS_BUILD] > 0) {
        fprintf(stderr, " against %6.2f = %4.2f", measured->reference[THIS_BUILD],
                figure_ratio(measured, kind, OVER_REFERENCE));
    }
    if (measured->snell[BASELINE] > 0) {
        fprintf(stderr, "  baseline %6.2f = %4.2f", measured->snell[BASELINE],
                figure_ratio(measured, kind, OVER_BASELINE));
    }
    if (measured->rays > 0) {
        fprintf(stderr, "  differing %.4f%%  %s", differing_percent(measured), measured->mode);
    }
    fputc('\n', stderr);
}

static bool any_row_has(const scene_figures *scenes, size_t count, comparison sides) {
    for (row kind = 0; kind < ROW_COUNT; kind++) {
        if (summarize(scenes, count, kind, sides).scenes > 0) {
            return true;
        }
    }
    return false;
}

static const char *verdict(const summary *all, row kind) {
    if (all->mean < ROW_GOALS[kind].floor) {
        return "below the floor";
    }
    if (kind < FIRST_QUERY_ROW && !ROW_GOALS[kind].against_itself &&
        all->worst < WORST_SCENE_FLOOR) {
        return "a scene is below 0.7";
    }
    return all->mean < ROW_GOALS[kind].target ? "floor met" : "target met";
}

static void print_cell(double value) {
    if (value > 0) {
        printf(" %.2f |", value);
    } else {
        printf(" |");
    }
}

void report_summary(const scene_figures *scenes, size_t count) {
    if (!any_row_has(scenes, count, OVER_REFERENCE)) {
        return;
    }
    printf("\n## Snell over Embree's fastest mode\n\n"
           "Geometric means over the scenes; memory is Embree's over Snell's. A row whose title\n"
           "says \"over\" compares Snell with itself.\n\n"
           "| row | mean | worst scene | over robust mode | floor | target | |\n"
           "| --- | ---: | --- | ---: | ---: | ---: | --- |\n");
    for (row kind = 0; kind < ROW_COUNT; kind++) {
        summary all = summarize(scenes, count, kind, OVER_REFERENCE);
        const row_goal *goal = &ROW_GOALS[kind];
        if (all.scenes > 0) {
            printf("| %s | %.2f | %.2f %s |", goal->title, all.mean, all.worst, all.worst_scene);
            print_cell(summarize(scenes, count, kind, OVER_ROBUST).mean);
            printf(" %.2f | %.2f | %s |\n", goal->floor, goal->target, verdict(&all, kind));
        }
    }
}

static void print_changed(const scene_figures *scenes, size_t count, row kind) {
    bool compared = false;
    size_t changed = 0;
    for (size_t i = 0; i < count; i++) {
        compared |= scenes[i].rows[kind].compared_with_baseline;
        changed += scenes[i].rows[kind].changed;
    }
    if (compared) {
        printf(" %zu", changed);
    }
    printf(" |");
}

void report_baseline(const scene_figures *scenes, size_t count) {
    if (!any_row_has(scenes, count, OVER_BASELINE)) {
        return;
    }
    printf("\n## This build over the baseline\n\n"
           "A row's reference is Embree, unless its title names another. An answer has changed if\n"
           "any of its bits has.\n\n"
           "| row | mean | worst scene | this build over the reference "
           "| the baseline over the reference | answers changed |\n"
           "| --- | ---: | --- | ---: | ---: | ---: |\n");
    for (row kind = 0; kind < ROW_COUNT; kind++) {
        summary all = summarize(scenes, count, kind, OVER_BASELINE);
        if (all.scenes > 0) {
            printf("| %s | %.2f | %.2f %s |", ROW_GOALS[kind].title, all.mean, all.worst,
                   all.worst_scene);
            print_cell(summarize(scenes, count, kind, OVER_REFERENCE).mean);
            print_cell(summarize(scenes, count, kind, BASELINE_OVER_REFERENCE).mean);
            print_changed(scenes, count, kind);
            putchar('\n');
        }
    }
}

void report_each_scene(const scene_figures *scenes, size_t count) {
    if (!any_row_has(scenes, count, OVER_REFERENCE)) {
        return;
    }
    printf("\n## Each scene\n\n"
           "Snell / reference, in millions of rays or triangles a second, or bytes a triangle.\n\n"
           "| row |");
    for (size_t i = 0; i < count; i++) {
        printf(" %s |", scenes[i].name);
    }
    printf("\n| --- |");
    for (size_t i = 0; i < count; i++) {
        printf(" ---: |");
    }
    printf("\n| triangles |");
    for (size_t i = 0; i < count; i++) {
        printf(" %zu |", scenes[i].primitives);
    }
    for (row kind = 0; kind < ROW_COUNT; kind++) {
        if (summarize(scenes, count, kind, OVER_REFERENCE).scenes == 0) {
            continue;
        }
        printf("\n| %s |", ROW_GOALS[kind].title);
        for (size_t i = 0; i < count; i++) {
            const figure *measured = &scenes[i].rows[kind];
            if (measured->snell[THIS_BUILD] > 0) {
                printf(" %.3g / %.3g", measured->snell[THIS_BUILD],
                       measured->reference[THIS_BUILD]);
            }
            printf(" |");
        }
    }
    putchar('\n');
}

void report_spheres(const scene_figures *molecule) {
    printf("\n## Spheres\n\n"
           "%zu atoms against Embree's sphere points, in millions of rays or spheres a second,\n"
           "or bytes a sphere. The floor for rays is 1.\n\n"
           "| row | Snell | Embree | ratio |\n| --- | ---: | ---: | ---: |\n",
           molecule->primitives);
    for (row kind = 0; kind < ROW_COUNT; kind++) {
        const figure *measured = &molecule->rows[kind];
        if (measured->snell[THIS_BUILD] > 0) {
            printf("| %s | %.2f |", ROW_GOALS[kind].title, measured->snell[THIS_BUILD]);
            print_cell(measured->reference[THIS_BUILD]);
            print_cell(figure_ratio(measured, kind, OVER_REFERENCE));
            putchar('\n');
        }
    }
}

bool report_agreement(const scene_figures *scenes, size_t count) {
    bool agree = true;
    for (size_t i = 0; i < count; i++) {
        for (row kind = 0; kind < ROW_COUNT; kind++) {
            double percent = differing_percent(&scenes[i].rows[kind]);
            if (percent > MOST_DIFFERING_PERCENT) {
                fprintf(stderr, "snell_bench: %.2f%% of the answers differ on %s, %s\n", percent,
                        scenes[i].name, ROW_GOALS[kind].title);
                agree = false;
            }
        }
    }
    return agree;
}
