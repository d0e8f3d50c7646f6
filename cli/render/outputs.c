/* The files that one view makes. */
#include "job.h"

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
