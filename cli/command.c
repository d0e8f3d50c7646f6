#include "command.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

static bool holding;
static char held[COMPLAINT_SIZE];

void hold_complaints(bool hold) {
    holding = hold;
}

const char *held_complaint(void) {
    return held;
}

int complain(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (holding) {
        (void)vsnprintf(held, sizeof held, format, arguments);
    } else {
        fputs("snell: ", stderr);
        vfprintf(stderr, format, arguments);
        fputc('\n', stderr);
    }
    va_end(arguments);
    return status;
}

int report_failure(const char *file) {
    return complain(EXIT_FAILED, "%s%s%s", file ? file : "", file ? ": " : "",
                    snell_render_last_error());
}

int lack_memory(void) {
    return complain(EXIT_FAILED, "there is not enough memory");
}

void *must_have(void *memory) {
    if (!memory) {
        hold_complaints(false);
        exit(lack_memory());
    }
    return memory;
}

static int load(const char *path, uint64_t flags, snell_world **world) {
    if (snell_world_load(path, &(snell_load_options){.flags = flags}, world) != SNELL_OK) {
        return report_failure(NULL);
    }
    for (size_t i = 0; snell_world_warning(*world, i); i++) {
        (void)complain(EXIT_DONE, "warning: %s", snell_world_warning(*world, i));
    }
    return EXIT_DONE;
}

int load_world(const char *path, snell_world **world) {
    return load(path, 0, world);
}

int load_shapes(const char *path, snell_world **world) {
    return load(path, SNELL_LOAD_NO_IMAGES, world);
}

int load_scene(const char *path, const snell_build_options *options, snell_scene **scene) {
    snell_world *world = NULL;
    int status = load_shapes(path, &world);
    if (status == EXIT_DONE && snell_world_build_scene(world, options, scene) != SNELL_OK) {
        status = report_failure(path);
    }
    snell_world_destroy(world);
    return status;
}

int finish_output(void) {
    bool failed = fflush(stdout) != 0 || ferror(stdout);
    return failed ? complain(EXIT_FAILED, "cannot write to standard output") : EXIT_DONE;
}

double seconds_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

bool names_same_file(const char *first, const char *second) {
    struct stat a;
    struct stat b;
    return strcmp(first, second) == 0 || (stat(first, &a) == 0 && stat(second, &b) == 0 &&
                                          a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}

number_text exact_text(double number) {
    number_text shortest;
    int digits = 15;
    do {
        (void)snprintf(shortest.text, sizeof shortest.text, "%.*g", digits++, number);
    } while (digits <= 17 && strtod(shortest.text, NULL) != number);
    return shortest;
}
