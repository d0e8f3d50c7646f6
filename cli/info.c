/* snell info */
#include "flags.h"

#include <stdio.h>

static const char help[] = "Usage: snell info FILE [--json]\n"
                           "\n"
                           "Says what a model or scene file holds, and how large it is.\n"
                           "\n"
                           "  --json   print one JSON object, for scripts\n"
                           "\n"
                           "Example:\n"
                           "  snell info part.stl --json | jq .triangles\n";

static int apply(void *json, flag given) {
    (void)given;
    *(bool *)json = true;
    return EXIT_DONE;
}

static void print_exact_point(const char *key, const double xyz[3], const char *after) {
    printf("\"%s\": [%s, %s, %s]%s", key, exact_text(xyz[0]).text, exact_text(xyz[1]).text,
           exact_text(xyz[2]).text, after);
}

static void print_json(const snell_world_info *info, size_t dropped) {
    printf("{\"triangles\": %zu, \"dropped\": %zu, \"spheres\": %zu, \"boxes\": %zu, "
           "\"materials\": %zu, \"lights\": %zu, ",
           info->triangles, dropped, info->spheres, info->boxes, info->materials - 1, info->lights);
    print_exact_point("lower", info->lower, ", ");
    print_exact_point("upper", info->upper, "}\n");
}

static void print_table(const snell_world_info *info, size_t dropped) {
    const double *lower = info->lower;
    const double *upper = info->upper;
    printf("triangles  %zu\n", info->triangles);
    printf("spheres    %zu\n", info->spheres);
    printf("boxes      %zu\n", info->boxes);
    printf("dropped    %zu%s\n", dropped, dropped ? " (without area, or not finite)" : "");
    printf("materials  %zu\n", info->materials - 1);
    printf("lights     %zu\n", info->lights);
    printf("lower      %.10g, %.10g, %.10g\n", lower[0], lower[1], lower[2]);
    printf("upper      %.10g, %.10g, %.10g\n", upper[0], upper[1], upper[2]);
    printf("size       %g x %g x %g\n", upper[0] - lower[0], upper[1] - lower[1],
           upper[2] - lower[2]);
}

int run_info(int count, char **words) {
    static const struct option flags[] = {
        {"json", no_argument, NULL, 256}, {"help", no_argument, NULL, 'h'}, {0}};
    bool json = false;
    const char *file = NULL;
    int status = read_words(&(grammar){help, ":h", flags, apply}, count, words, &json, &file);
    snell_world *world = NULL;
    if (status != EXIT_DONE || !file || (status = load_world(file, &world)) != EXIT_DONE) {
        return status;
    }
    /* Only a build knows what is dropped, and this one builds no tree. */
    snell_stage *stage = NULL;
    if (snell_stage_build(world, &(snell_build_options){.structure = SNELL_BRUTE_FORCE}, &stage) ==
        SNELL_OK) {
        snell_world_info info = snell_world_describe(world);
        (json ? print_json : print_table)(&info,
                                          snell_describe(snell_stage_scene(stage, NULL)).dropped);
        status = finish_output();
    } else {
        status = report_failure(file);
    }
    snell_stage_destroy(stage);
    snell_world_destroy(world);
    return status;
}
