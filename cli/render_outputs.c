/* The files that one view makes, and the report on them all. */
#include "cluster.h"
#include "render_job.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

render_outputs name_outputs(const render_job *job, const char *stem, uint32_t layers) {
    const render_request *request = job->request;
    const char *format =
        request->layer_format ? request->layer_format : job->extension + (*job->extension == '.');
    render_outputs outputs = {.layers_in_picture =
                                  !request->layer_format && strcasecmp(format, "exr") == 0};
    for (snell_layer layer = 0; !outputs.layers_in_picture && snell_layer_name(layer); layer++) {
        if (layers >> layer & 1) {
            outputs.paths[layer] = new_text("%s.%s.%s", stem, snell_layer_name(layer), format);
        }
    }
    if (layers >> SNELL_LAYER_ID & 1) {
        outputs.paths[TABLE_OUTPUT] = new_text("%s.id.json", stem);
    }
    if (!request->only_layers || outputs.layers_in_picture) {
        outputs.paths[PICTURE_OUTPUT] = new_text("%s%s", stem, job->extension);
    }
    return outputs;
}

void free_outputs(render_outputs *outputs) {
    for (size_t i = 0; i < OUTPUTS; i++) {
        free(outputs->paths[i]);
    }
    *outputs = (render_outputs){0};
}

/* Each appears whole or not at all, so one that is there is finished. */
bool outputs_exist(const render_outputs *outputs) {
    bool any = false;
    for (size_t i = 0; i < OUTPUTS; i++) {
        if (outputs->paths[i] && access(outputs->paths[i], F_OK) != 0) {
            return false;
        }
        any = any || outputs->paths[i];
    }
    return any;
}

static bool is_input(const render_job *job, const char *path) {
    const render_request *request = job->request;
    const char *const inputs[] = {job->file, request->sky_file, request->cameras_file,
                                  request->list};
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++) {
        if (inputs[i] && names_same_file(inputs[i], path)) {
            return true;
        }
    }
    return false;
}

int check_outputs(const render_job *job, const render_outputs *outputs) {
    const char *stats =
        job->request->stats && strcmp(job->request->stats, "-") != 0 ? job->request->stats : NULL;
    if (stats && is_input(job, stats)) {
        return complain(EXIT_WRONG_CALL, "--stats %s would overwrite an input", stats);
    }
    const char *checkpoint = job->request->checkpoint;
    if (checkpoint &&
        (is_input(job, checkpoint) || (stats && names_same_file(stats, checkpoint)))) {
        return complain(EXIT_WRONG_CALL, "--checkpoint %s would overwrite an input, or the --stats",
                        checkpoint);
    }
    if (checkpoint && snell_check_writable(checkpoint) != SNELL_OK) {
        return report_failure(NULL);
    }
    for (size_t i = OUTPUTS; i--;) {
        const char *path = outputs->paths[i];
        snell_pixel_format format = SNELL_RGB_FLOAT;
        if (!path) {
            continue;
        }
        if (is_input(job, path) || (stats && names_same_file(stats, path))) {
            return complain(EXIT_WRONG_CALL, "%s would overwrite an input, or the --stats", path);
        }
        if (checkpoint && names_same_file(checkpoint, path)) {
            return complain(EXIT_WRONG_CALL, "%s would overwrite the --checkpoint", path);
        }
        if (i < LAYER_OUTPUTS && strcasecmp(strrchr(path, '.'), ".npy") != 0 &&
            snell_picture_file_format(path, false, &format) != SNELL_OK) {
            return complain(EXIT_WRONG_CALL, "%s", snell_render_last_error());
        }
        if (snell_check_writable(path) != SNELL_OK) {
            return report_failure(NULL);
        }
    }
    return EXIT_DONE;
}

int write_outputs(const render_job *job, const render_outputs *outputs, const snell_world *world,
                  const snell_picture *picture, const snell_layers *layers) {
    const snell_write_options options = {.threads = job->request->render.threads,
                                         .layers = outputs->layers_in_picture ? layers : NULL};
    for (size_t i = 0; i < OUTPUTS; i++) {
        const char *path = outputs->paths[i];
        if (!path) {
            continue;
        }
        const snell_status status =
            i == PICTURE_OUTPUT ? snell_write_picture(path, picture, &options)
            : i == TABLE_OUTPUT ? snell_write_object_names(path, world)
                                : snell_write_layer(path, layers, (snell_layer)i, &options);
        if (status != SNELL_OK) {
            return report_failure(NULL);
        }
        if (!job->request->quiet) {
            fprintf(stderr, "wrote %s%s%s\n", path, job->is_one_of_many ? " from " : "",
                    job->is_one_of_many ? job->file : "");
        }
    }
    return EXIT_DONE;
}

void add_ray_counts(snell_render_stats *total, const snell_render_stats *part) {
    total->camera_rays += part->camera_rays;
    total->camera_hits += part->camera_hits;
    total->shadow_rays += part->shadow_rays;
    total->reflection_rays += part->reflection_rays;
    total->refraction_rays += part->refraction_rays;
}

static void print_numbers(FILE *stream, const char *before, const double *numbers, int count) {
    for (int i = 0; i < count; i++) {
        fprintf(stream, "%s%s", i ? ", " : before, exact_text(numbers[i]).text);
    }
}

/* As a scene file would state it. */
static void print_camera(FILE *stream, const snell_camera *camera) {
    print_numbers(stream, ",\n  \"camera\": {\"eye\": [", camera->eye, 3);
    print_numbers(stream, "], \"at\": [", camera->at, 3);
    print_numbers(stream, "], \"up\": [", camera->up, 3);
    if (camera->projection == SNELL_CALIBRATED) {
        print_numbers(stream, "], \"intrinsics\": [", camera->focal, 2);
        print_numbers(stream, ", ", camera->principal, 2);
        fprintf(stream, "], \"size\": [%u, %u]", camera->width, camera->height);
    } else if (camera->projection == SNELL_ORTHOGRAPHIC) {
        print_numbers(stream, "], \"height\": ", &camera->view_height, 1);
    } else {
        print_numbers(stream, "], \"fov\": ", &camera->fov, 1);
    }
    print_numbers(stream, ", \"near\": ", &camera->near_distance, camera->near_distance > 0);
    print_numbers(stream, ", \"aperture\": ", &camera->aperture, camera->aperture > 0);
    print_numbers(stream, ", \"focus\": ", &camera->focus_distance, camera->focus_distance > 0);
    fputc('}', stream);
}

static void print_stats(FILE *stream, const render_tally *tally) {
    const snell_render_stats *stats = &tally->stats;
    const double *seconds = tally->seconds;
    fprintf(stream,
            "{\n  \"rays\": {\"camera\": %" PRIu64 ", \"camera_hits\": %" PRIu64
            ", \"shadow\": %" PRIu64 ", \"reflection\": %" PRIu64 ", \"refraction\": %" PRIu64
            "},\n"
            "  \"seconds\": {\"load\": %.6f, \"build\": %.6f, \"view\": %.6f, \"render\": %.6f, "
            "\"trace\": %.6f, \"write\": %.6f},\n  \"pictures\": %zu",
            stats->camera_rays, stats->camera_hits, stats->shadow_rays, stats->reflection_rays,
            stats->refraction_rays, seconds[LOAD], seconds[BUILD], seconds[VIEW], seconds[RENDER],
            stats->trace_seconds, seconds[WRITE], tally->pictures);
    for (int rank = 0; tally->samples_by_rank && rank < rank_count(); rank++) {
        fprintf(stream, "%s%" PRIu64 "%s", rank ? ", " : ",\n  \"samples_by_rank\": [",
                tally->samples_by_rank[rank], rank + 1 == rank_count() ? "]" : "");
    }
    if (tally->pictures == 1 && tally->samples > 0) {
        fprintf(stream, ",\n  \"samples\": %.9g", tally->samples);
    }
    if (tally->pictures == 1) {
        fprintf(stream, ",\n  \"exposure\": %.9g", tally->exposure);
        print_camera(stream, &tally->camera);
    }
    fputs("\n}\n", stream);
}

int write_stats(const char *path, const render_tally *tally) {
    if (strcmp(path, "-") == 0) {
        print_stats(stdout, tally);
        return finish_output();
    }
    char *text = NULL;
    size_t size = 0;
    FILE *stream = must_have(open_memstream(&text, &size));
    print_stats(stream, tally);
    (void)fclose(stream);
    const snell_status status = snell_write_file(path, text, size);
    free(text);
    return status == SNELL_OK ? EXIT_DONE : report_failure(NULL);
}
