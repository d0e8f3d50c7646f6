/* snell devices, and the --device flag. */
#include "build_flags.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_GPUS = 64 };

int parse_device(flag given) {
    uint32_t *device = given.target;
    const char *name = given.value;
    if (strcmp(name, "cpu") == 0 || strcmp(name, "gpu") == 0) {
        *device = *name == 'c' ? SNELL_CPU : SNELL_GPU;
        return EXIT_DONE;
    }
    const size_t digits = strncmp(name, "gpu:", 4) == 0 ? strspn(name + 4, "0123456789") : 0;
    if (digits == 0 || digits > 2 || name[4 + digits]) {
        return refuse_value(given, "cpu, gpu, or a name that `snell devices` lists, such as gpu:1");
    }
    *device = SNELL_GPU + (uint32_t)strtoul(name + 4, NULL, 10);
    return EXIT_DONE;
}

void warn_of_software_gpu(uint32_t device) {
    snell_gpu_info gpus[MOST_GPUS];
    size_t count = 0;
    if (device != SNELL_CPU && snell_list_gpus(gpus, MOST_GPUS, &count) == SNELL_OK &&
        device - SNELL_GPU < count && gpus[device - SNELL_GPU].kind == SNELL_GPU_SOFTWARE) {
        complain(EXIT_DONE, "warning: %s is a software driver, far slower than --device cpu",
                 gpus[device - SNELL_GPU].name);
    }
}

static int print_processor(void) {
    snell_builder *builder = NULL;
    snell_scene *scene = NULL;
    const bool built = snell_builder_create(&builder) == SNELL_OK &&
                       snell_build(builder, NULL, &scene) == SNELL_OK;
    if (built) {
        printf("cpu    the processor, with %s kernels; exact\n",
               isa_names[snell_describe(scene).isa]);
    }
    snell_scene_destroy(scene);
    snell_builder_destroy(builder);
    return built ? EXIT_DONE : lack_memory();
}

static void print_gpu(size_t index, const snell_gpu_info *gpu) {
    static const char *const kinds[] = {"discrete", "integrated", "other", "software"};
    printf("gpu:%-2zu %s; %s, %.1f GiB%s%s\n", index, gpu->name, kinds[gpu->kind],
           (double)gpu->memory / (1 << 30), *gpu->driver ? "; " : "", gpu->driver);
    if (*gpu->lacks) {
        printf("       cannot trace rays: it lacks %s\n", gpu->lacks);
    }
}

int run_devices(int count, char **words) {
    flag flags[] = {HELP_TEXT("Usage: snell devices\n"
                              "\n"
                              "Lists what can trace rays, by the names that --device takes. "
                              "\"gpu\" is gpu:0, the best.\n"
                              "\n"
                              "Example:\n"
                              "  snell render room.glb --device gpu:1"),
                    {0}};
    int found = 0;
    int status = read_words(flags, count, words, 0, 0, NULL, &found);
    if (status != EXIT_DONE || found < 0 || (status = print_processor()) != EXIT_DONE) {
        return status;
    }
    snell_gpu_info gpus[MOST_GPUS];
    size_t gpu_count = 0;
    const snell_status listed = snell_list_gpus(gpus, MOST_GPUS, &gpu_count);
    for (size_t i = 0; i < gpu_count && i < MOST_GPUS; i++) {
        print_gpu(i, &gpus[i]);
    }
    status = finish_output();
    if (listed != SNELL_OK) { /* having none is an answer, and no failure */
        return complain(listed == SNELL_UNSUPPORTED ? status : EXIT_FAILED, "no GPU: %s",
                        snell_last_error());
    }
    return status;
}
