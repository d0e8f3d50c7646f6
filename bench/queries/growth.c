/* How time and memory grow with the size of a model. */
#include "generate.h"
#include "measure.h"
#include "race.h"
#include "subject.h"
#include "utility.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `field` is "VmRSS:" for the resident memory now, or "VmHWM:" for its peak. */
static double resident_bytes(const char *field) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, field, strlen(field)) == 0) {
            fclose(status);
            return 1024 * strtod(line + strlen(field), NULL);
        }
    }
    die("/proc/self/status does not give %s", field);
}

/* Freed memory that is still resident would hide part of the next peak, so it is handed back. */
static void reset_peak(void) {
    malloc_trim(0);
    FILE *control = fopen("/proc/self/clear_refs", "w");
    if (!control || fputs("5", control) == EOF || fclose(control) != 0) {
        die("cannot reset the peak of resident memory");
    }
}

typedef struct build_cost {
    double seconds, peak_bytes;
} build_cost;

/* A virtual machine may take back memory that lies idle, and the first round then mostly times its
 * host's page faults. */
static subject build_and_watch(const settings *chosen, const model *geometry, build_cost *cost) {
    subject built = {0};
    *cost = (build_cost){INFINITY, 0};
    for (unsigned round = 0; round < chosen->rounds; round++) {
        subject_destroy(built);
        reset_peak();
        double before = resident_bytes("VmRSS:");
        double seconds = 0;
        built = subject_build(&chosen->builds[THIS_BUILD], geometry,
                              subject_options(chosen, chosen->growth_quality), NULL, &seconds);
        cost->seconds = lesser(cost->seconds, seconds);
        cost->peak_bytes = greater(cost->peak_bytes, resident_bytes("VmHWM:") - before);
    }
    return built;
}

static double ray_speed(const settings *chosen, const model *geometry, subject built, row kind) {
    ray_set set = make_rays(kind, &geometry->camera, built.scene, chosen->side);
    answers found = allocate_answers(&set);
    double best = 0;
    for (unsigned round = 0; round < chosen->rounds; round++) {
        best = greater(best, speed(set.count, subject_trace(built, &set, 1, &found)));
    }
    free_answers(&found);
    release(set.rays);
    return best;
}

void measure_growth(const settings *chosen) {
    static const size_t SIZES[] = {100000, 1000000, 5000000, 20000000};
    puts("\n## Growth\n\n"
         "A generated tunnel, on one thread. Peak memory is what building adds to the resident\n"
         "set, beyond the caller's arrays. Build time a triangle may at most double, and the peak\n"
         "must stay under three times the scene. Every size takes its best round.\n\n"
         "| triangles | build, ns a triangle | over the smallest | scene, bytes a triangle "
         "| peak, bytes a triangle | peak over scene | camera, Mrays/s | diffuse, Mrays/s |\n"
         "| ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |");
    double smallest = 0;
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        model tunnel = generate_tunnel(SIZES[i]);
        build_cost cost;
        const subject built = build_and_watch(chosen, &tunnel, &cost);
        double triangles = (double)tunnel.primitives;
        double bytes = (double)subject_bytes(built);
        double nanoseconds = cost.seconds * 1e9 / triangles;
        smallest = i == 0 ? nanoseconds : smallest;
        printf("| %zu | %.0f | %.2f | %.1f | %.1f | %.2f | %.1f | %.2f |\n", tunnel.primitives,
               nanoseconds, nanoseconds / smallest, bytes / triangles, cost.peak_bytes / triangles,
               cost.peak_bytes / bytes, ray_speed(chosen, &tunnel, built, ROW_CAMERA),
               ray_speed(chosen, &tunnel, built, ROW_DIFFUSE));
        subject_destroy(built);
        free_model(&tunnel);
    }
}
