/* snell render */
#include "render_job.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

char *new_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = malloc(size);
    if (!text) {
        exit(complain(EXIT_FAILED, "there is not enough memory"));
    }
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

/* From the last dot of the file's own name on; "" if that has none. */
static const char *extension_of(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : path + strlen(path);
}

char *stem_of(const char *file) {
    const char *name = strrchr(file, '/') ? strrchr(file, '/') + 1 : file;
    return new_text("%.*s", (int)(extension_of(name) - name), name);
}

static bool wants_folder(const render_request *request) {
    const char *output = request->output;
    struct stat status;
    return request->list || request->file_count > 1 ||
           (output && (output[strlen(output) - 1] == '/' ||
                       (stat(output, &status) == 0 && S_ISDIR(status.st_mode))));
}

/* Without -o it goes in the current folder, since the model's may be someone else's. */
static int render_alone(render_job job) {
    const char *output = job.request->output;
    if (output && job.request->format) {
        return complain(EXIT_WRONG_CALL,
                        "-o %s says the format; --format is for a folder, which ends in /", output);
    }
    job.file = job.request->files[0];
    job.extension = output ? extension_of(output) : job.extension;
    char *stem =
        output ? new_text("%.*s", (int)(job.extension - output), output) : stem_of(job.file);
    job.stem = stem;
    int status = render_file(&job);
    free(stem);
    return status;
}

static int run_request(const render_request *request, render_tally *tally) {
    const bool saves_stats = request->stats && strcmp(request->stats, "-") != 0;
    if (saves_stats && snell_check_writable(request->stats) != SNELL_OK) {
        return report_failure(NULL);
    }
    snell_world *cameras = NULL;
    if (request->cameras_file &&
        snell_world_load(request->cameras_file,
                         &(snell_load_options){.flags = SNELL_LOAD_NO_IMAGES},
                         &cameras) != SNELL_OK) {
        return report_failure(NULL);
    }
    char *extension = new_text(".%s", request->format ? request->format : "png");
    const render_job job = {request, cameras, .extension = extension, .tally = tally};
    int status = wants_folder(request) ? render_files(job) : render_alone(job);
    free(extension);
    snell_world_destroy(cameras);
    if (request->stats && (status == EXIT_DONE || tally->pictures)) {
        const int written = write_stats(request->stats, tally);
        status = status == EXIT_DONE ? written : status;
    }
    return status;
}

int run_render(int count, char **words) {
    render_request request;
    int status = read_render_request(count, words, &request);
    if (status == EXIT_DONE && request.file_count >= 0) {
        /* Shared, since each of many files is rendered by a process of its own. */
        render_tally *tally =
            mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        status = tally == MAP_FAILED ? complain(EXIT_FAILED, "there is not enough memory")
                                     : run_request(&request, tally);
    }
    free((void *)request.files);
    return status;
}
