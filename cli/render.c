/* snell render */
#include "render_request.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A white surface that faces one --light comes out nearly white. */
#define LIGHT_INTENSITY 2.8

typedef enum phase { LOAD, BUILD, VIEW, RENDER, WRITE, PHASE_COUNT } phase;

typedef struct session {
    render_request request;
    snell_world *world;
    snell_stage *stage;
    snell_camera camera;
    snell_render_stats stats;
    double seconds[PHASE_COUNT];
} session;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* In the current folder, since the model's may be someone else's. */
static char *name_after(const char *file) {
    const char *slash = strrchr(file, '/');
    const char *name = slash ? slash + 1 : file;
    const char *dot = strrchr(name, '.');
    size_t length = dot ? (size_t)(dot - name) : strlen(name);
    char *output = malloc(length + sizeof ".png");
    if (output) {
        (void)snprintf(output, length + sizeof ".png", "%.*s.png", (int)length, name);
    }
    return output;
}

static bool is_same_file(const char *first, const char *second) {
    struct stat a;
    struct stat b;
    return strcmp(first, second) == 0 || (stat(first, &a) == 0 && stat(second, &b) == 0 &&
                                          a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}

static bool stats_are_printed(const render_request *request) {
    return request->stats && strcmp(request->stats, "-") == 0;
}

static int check_outputs(render_request *request) {
    if (!request->output) {
        return complain(EXIT_FAILED, "there is not enough memory");
    }
    if (snell_picture_file_format(request->output, &request->picture.format) != SNELL_OK) {
        return complain(EXIT_WRONG_CALL, "%s", snell_render_last_error());
    }
    bool saves_stats = request->stats && !stats_are_printed(request);
    if (saves_stats && (is_same_file(request->stats, request->file) ||
                        is_same_file(request->stats, request->output))) {
        return complain(EXIT_WRONG_CALL, "--stats %s would overwrite the model or the picture",
                        request->stats);
    }
    if (snell_check_writable(request->output) != SNELL_OK ||
        (saves_stats && snell_check_writable(request->stats) != SNELL_OK)) {
        return report_failure(NULL);
    }
    return EXIT_DONE;
}

static snell_camera merge_cameras(snell_camera file, const snell_camera *flags) {
    if (!(flags->flags & SNELL_CAMERA_CHOOSE_EYE)) {
        memcpy(file.eye, flags->eye, sizeof file.eye);
    }
    if (!(flags->flags & SNELL_CAMERA_CHOOSE_AT)) {
        memcpy(file.at, flags->at, sizeof file.at);
    }
    if (flags->up[0] != 0 || flags->up[1] != 0 || flags->up[2] != 0) {
        memcpy(file.up, flags->up, sizeof file.up);
    }
    file.fov = flags->fov > 0 ? flags->fov : file.fov;
    file.flags &= flags->flags;
    return file;
}

static int load(session *run) {
    const render_request *request = &run->request;
    int status = load_world(request->file, &run->world);
    if (status != EXIT_DONE) {
        return status;
    }
    run->camera = merge_cameras(snell_world_camera(run->world), &request->camera);
    if (snell_world_set_camera(run->world, &run->camera) != SNELL_OK ||
        (request->has_sky && snell_world_set_sky(run->world, &request->sky) != SNELL_OK)) {
        return complain(EXIT_WRONG_CALL, "%s", snell_render_last_error());
    }
    for (size_t i = 0; i < request->light_count; i++) {
        double intensity = LIGHT_INTENSITY / (double)request->light_count;
        snell_light light = {.flags = SNELL_LIGHT_NO_FALLOFF,
                             .intensity = {intensity, intensity, intensity}};
        memcpy(light.position, request->lights[i], sizeof light.position);
        if (snell_world_add_light(run->world, &light) != SNELL_OK) {
            return report_failure(NULL);
        }
    }
    return EXIT_DONE;
}

static int build(session *run) {
    if (snell_stage_build(run->world, &run->request.build, &run->stage) != SNELL_OK) {
        return report_failure(run->request.file);
    }
    snell_scene_info built = snell_describe(snell_stage_scene(run->stage, NULL));
    if (built.dropped && !built.primitives) {
        return complain(EXIT_DONE, "warning: %s: no shape in it is finite and has an area",
                        run->request.file);
    }
    return EXIT_DONE;
}

static int choose_view(session *run) {
    double aspect = (double)run->request.picture.width / run->request.picture.height;
    return snell_choose_camera(run->stage, aspect, &run->camera) == SNELL_OK
               ? EXIT_DONE
               : report_failure(run->request.file);
}

static bool draw_progress(void *last_drawn, double done) {
    static const char full[] = "########################################";
    const int width = sizeof full - 1;
    int percent = (int)(100 * done);
    if (percent == 100) {
        fprintf(stderr, "\r%*s\r", width + 7, "");
    } else if (percent != *(int *)last_drawn) {
        fprintf(stderr, "\r[%-*.*s] %3d%%", width, percent * width / 100, full, percent);
    }
    *(int *)last_drawn = percent;
    return true;
}

/* In huge pages where the system has them, since a fault for each small one slows a simple render.
 */
static void *allocate_pixels(size_t size) {
#ifdef MADV_HUGEPAGE
    const size_t huge_page = (size_t)1 << 21;
    if (size >= huge_page) {
        size = (size + huge_page - 1) / huge_page * huge_page;
        void *pixels = aligned_alloc(huge_page, size);
        if (pixels) {
            (void)madvise(pixels, size, MADV_HUGEPAGE); /* only a hint */
        }
        return pixels;
    }
#endif
    return malloc(size);
}

static int render(session *run) {
    snell_picture *picture = &run->request.picture;
    size_t pixel_size = picture->format == SNELL_RGB_FLOAT ? 3 * sizeof(float) : 3;
    picture->pixels = allocate_pixels((size_t)picture->width * picture->height * pixel_size);
    if (!picture->pixels) {
        return complain(EXIT_FAILED, "there is not enough memory for a picture of this size");
    }
    int last_drawn = -1;
    snell_render_options options = run->request.render;
    options.camera = &run->camera;
    options.progress = !run->request.quiet && isatty(STDERR_FILENO) ? draw_progress : NULL;
    options.progress_context = &last_drawn;
    return snell_render(run->stage, &options, picture, &run->stats) == SNELL_OK
               ? EXIT_DONE
               : report_failure(run->request.file);
}

static int write_picture(session *run) {
    snell_write_options options = {.threads = run->request.render.threads};
    return snell_write_picture(run->request.output, &run->request.picture, &options) == SNELL_OK
               ? EXIT_DONE
               : report_failure(NULL);
}

static int write_stats(const session *run) {
    const snell_render_stats *stats = &run->stats;
    const double *seconds = run->seconds;
    const snell_camera *camera = &run->camera;
    char text[1024];
    int length = snprintf(
        text, sizeof text,
        "{\n  \"rays\": {\"camera\": %" PRIu64 ", \"camera_hits\": %" PRIu64
        ", \"shadow\": %" PRIu64 ", \"reflection\": %" PRIu64 ", \"refraction\": %" PRIu64 "},\n"
        "  \"seconds\": {\"load\": %.6f, \"build\": %.6f, \"view\": %.6f, \"render\": %.6f, "
        "\"trace\": %.6f, \"write\": %.6f},\n"
        "  \"camera\": {\"eye\": [%.17g, %.17g, %.17g], \"at\": [%.17g, %.17g, %.17g], "
        "\"up\": [%.17g, %.17g, %.17g], \"fov\": %.17g}\n}\n",
        stats->camera_rays, stats->camera_hits, stats->shadow_rays, stats->reflection_rays,
        stats->refraction_rays, seconds[LOAD], seconds[BUILD], seconds[VIEW], seconds[RENDER],
        stats->trace_seconds, seconds[WRITE], camera->eye[0], camera->eye[1], camera->eye[2],
        camera->at[0], camera->at[1], camera->at[2], camera->up[0], camera->up[1], camera->up[2],
        camera->fov);
    if (stats_are_printed(&run->request)) {
        fputs(text, stdout);
        return finish_output();
    }
    return snell_write_file(run->request.stats, text, (size_t)length) == SNELL_OK
               ? EXIT_DONE
               : report_failure(NULL);
}

int run_render(int count, char **words) {
    static int (*const steps[PHASE_COUNT])(session *) = {load, build, choose_view, render,
                                                         write_picture};
    session run = {0};
    int status = read_render_request(count, words, &run.request);
    if (status != EXIT_DONE || !run.request.file) {
        return status;
    }
    char *default_output = name_after(run.request.file);
    run.request.output = run.request.output ? run.request.output : default_output;
    status = check_outputs(&run.request);
    for (phase step = LOAD; status == EXIT_DONE && step < PHASE_COUNT; step++) {
        double start = now();
        status = steps[step](&run);
        run.seconds[step] = now() - start;
    }
    if (status == EXIT_DONE && run.request.stats) {
        status = write_stats(&run);
    }
    if (status == EXIT_DONE && !run.request.quiet) {
        fprintf(stderr, "wrote %s\n", run.request.output);
    }
    snell_stage_destroy(run.stage);
    snell_world_destroy(run.world);
    free(run.request.picture.pixels);
    free(default_output);
    return status;
}
