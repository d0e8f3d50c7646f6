#include "report.h"

#include <stdio.h>

static const double WORST_SCENE_FLOOR = 0.8;
static const double MOST_DIFFERING_PERCENT = 0.5;

static double share(uint64_t part, size_t whole) {
    return whole ? (double)part / (double)whole : 0;
}

static double differing_percent(const figure *measured) {
    return 100 * share(measured->differing, measured->rays);
}

void report_progress(const scene_figures *scene, row kind) {
    const figure *measured = &scene->rows[kind];
    fprintf(stderr, "%-12s %-17s %7.2f", scene->name, ROW_GOALS[kind].name, measured->snell);
    if (measured->baseline > 0) {
        fprintf(stderr, " against %6.2f = %4.2f", measured->baseline, figure_ratio(measured, kind));
    }
    if (kind >= FIRST_QUERY_ROW && measured->rays > 0) {
        fprintf(stderr, "  differing %.4f%%  %s", differing_percent(measured), measured->mode);
    } else if (measured->rays > 0) {
        fprintf(stderr, "  packets %3.0f%%  double %.3f  exact %.4f  %s",
                100 * share(measured->tally.packet_rays, measured->rays),
                share(measured->tally.double_tests, measured->rays),
                share(measured->tally.exact_tests, measured->rays), measured->mode);
    }
    fputc('\n', stderr);
}

static const char *verdict(const summary *all, row kind, double floor) {
    if (all->mean < floor) {
        return "below the floor";
    }
    if (kind < FIRST_QUERY_ROW && all->worst < WORST_SCENE_FLOOR) {
        return "a scene is below 0.8";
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

void report_summary(const scene_figures *scenes, size_t count, double floor_scale) {
    printf("\n## Snell over Embree's fastest mode\n\n"
           "Geometric means over the scenes; memory is Embree's over Snell's.\n\n"
           "| row | mean | worst scene | over robust mode | floor | target | |\n"
           "| --- | ---: | --- | ---: | ---: | ---: | --- |\n");
    for (row kind = 0; kind < ROW_COUNT; kind++) {
        summary all = summarize(scenes, count, kind);
        const row_goal *goal = &ROW_GOALS[kind];
        if (all.scenes > 0) {
            double floor = goal->floor * (kind < FIRST_QUERY_ROW ? floor_scale : 1);
            printf("| %s | %.2f | %.2f %s |", goal->title, all.mean, all.worst, all.worst_scene);
            print_cell(all.robust_mean);
            printf(" %.2f | %.2f | %s |\n", floor, goal->target, verdict(&all, kind, floor));
        }
    }
}

void report_each_scene(const scene_figures *scenes, size_t count) {
    printf("\n## Each scene\n\n"
           "Snell / baseline, in millions of rays or triangles a second, or bytes a triangle.\n\n"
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
        if (summarize(scenes, count, kind).scenes == 0) {
            continue;
        }
        printf("\n| %s |", ROW_GOALS[kind].title);
        for (size_t i = 0; i < count; i++) {
            const figure *measured = &scenes[i].rows[kind];
            if (measured->snell > 0) {
                printf(" %.3g / %.3g", measured->snell, measured->baseline);
            }
            printf(" |");
        }
    }
    putchar('\n');
}

void report_tallies(const scene_figures *scenes, size_t count) {
    puts("\n## Kernels and tiers\n\n"
         "Over all scenes: the share of rays that each kernel finished, the ray-triangle pairs a\n"
         "ray that needed doubles or exact arithmetic, and the answers that Embree gave "
         "otherwise.\n\n"
         "| row | packet | stream | single | double tests | exact tests | differing |\n"
         "| --- | ---: | ---: | ---: | ---: | ---: | ---: |");
    for (row kind = 0; kind < RAY_ROW_COUNT; kind++) {
        figure sum = {0};
        for (size_t i = 0; i < count; i++) {
            const figure *measured = &scenes[i].rows[kind];
            sum.rays += measured->rays;
            sum.differing += measured->differing;
            sum.tally.packet_rays += measured->tally.packet_rays;
            sum.tally.stream_rays += measured->tally.stream_rays;
            sum.tally.single_rays += measured->tally.single_rays;
            sum.tally.double_tests += measured->tally.double_tests;
            sum.tally.exact_tests += measured->tally.exact_tests;
        }
        if (sum.rays > 0) {
            printf("| %s | %.0f%% | %.0f%% | %.0f%% | %.4f | %.5f | %.4f%% |\n",
                   ROW_GOALS[kind].title, 100 * share(sum.tally.packet_rays, sum.rays),
                   100 * share(sum.tally.stream_rays, sum.rays),
                   100 * share(sum.tally.single_rays, sum.rays),
                   share(sum.tally.double_tests, sum.rays), share(sum.tally.exact_tests, sum.rays),
                   differing_percent(&sum));
        }
    }
}

void report_spheres(const scene_figures *molecule) {
    printf("\n## Spheres\n\n"
           "%zu atoms against Embree's sphere points, in millions of rays or spheres a second,\n"
           "or bytes a sphere. The floor for rays is 1.\n\n"
           "| row | Snell | Embree | ratio |\n| --- | ---: | ---: | ---: |\n",
           molecule->primitives);
    for (row kind = 0; kind < ROW_COUNT; kind++) {
        const figure *measured = &molecule->rows[kind];
        if (measured->snell > 0) {
            printf("| %s | %.2f |", ROW_GOALS[kind].title, measured->snell);
            print_cell(measured->baseline);
            print_cell(figure_ratio(measured, kind));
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
