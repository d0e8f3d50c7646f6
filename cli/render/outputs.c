/* The files that one view makes. */
#include "job.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

/* Each appears whole or not at all, and an unfinished picture has its note. */
bool outputs_are_finished(const render_outputs *outputs) {
    bool any = false;
    for (size_t i = 0; i < OUTPUTS; i++) {
        struct stat status;
        if (outputs->paths[i] && (stat(outputs->paths[i], &status) != 0 ||
                                  !S_ISREG(status.st_mode) || !status.st_size)) {
            return false;
        }
        any = any || outputs->paths[i];
    }
    return any && !(outputs->paths[UNFINISHED_NOTE] && exists(outputs->paths[UNFINISHED_NOTE]));
}

int check_outputs(const render_job *job, const render_outputs *outputs, bool names_are_final) {
    const char *checkpoint = job->request->checkpoint;
    if (checkpoint && snell_check_writable(checkpoint) != SNELL_OK) {
        return report_failure(NULL);
    }
    for (size_t i = OUTPUTS; i--;) {
        const char *path = outputs->paths[i];
        snell_pixel_format format = SNELL_RGB_FLOAT;
        if (!path) {
            continue;
        }
        if (i < LAYER_OUTPUTS && strcasecmp(extension_of(path), ".npy") != 0 &&
            snell_picture_file_format(path, false, &format) != SNELL_OK) {
            return complain(EXIT_WRONG_CALL, "%s", snell_render_last_error());
        }
        const bool is_given = job->given_name && strcmp(path, job->given_name) == 0;
        if ((names_are_final || is_given || !exists(path)) &&
            snell_check_writable(path) != SNELL_OK) {
            return report_failure(NULL);
        }
    }
    return EXIT_DONE;
}

static int write_note(const char *path) {
    static const char text[] =
        "The picture of this name was stopped before it had all its samples.\n"
        "Snell removes this note when it finishes the picture.\n";
    return snell_write_file(path, text, sizeof text - 1) == SNELL_OK ? EXIT_DONE
                                                                     : report_failure(NULL);
}

static int remove_note(const char *path) {
    return !path || !exists(path) || unlink(path) == 0
               ? EXIT_DONE
               : complain(EXIT_FAILED, "%s: cannot remove it: %s", path, strerror(errno));
}

/* The note comes before an unfinished picture and goes after a finished one, so that a kill at any
 * moment leaves no unfinished picture without it. */
int write_outputs(const render_job *job, const render_outputs *outputs, const snell_world *world,
                  const snell_picture *picture, const snell_layers *layers, bool is_unfinished) {
    if (is_unfinished && write_note(outputs->paths[UNFINISHED_NOTE]) != EXIT_DONE) {
        return EXIT_FAILED;
    }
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
            say("wrote %s%s%s", path, job->is_one_of_many ? " from " : "",
                job->is_one_of_many ? job->file : "");
        }
    }
    return is_unfinished ? EXIT_DONE : remove_note(outputs->paths[UNFINISHED_NOTE]);
}
