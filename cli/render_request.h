/* What the words of `snell render` ask for. */
#ifndef SNELL_CLI_RENDER_REQUEST_H
#define SNELL_CLI_RENDER_REQUEST_H

#include "command.h"

enum { MAX_LIGHTS = 64 };

typedef struct render_request {
    const char *file;   /* NULL: only help was asked for */
    const char *output; /* NULL: named after the file */
    const char *stats;
    snell_picture picture;
    snell_build_options build;
    snell_render_options render;
    snell_camera camera; /* what it leaves open is the file's */
    bool has_sky, quiet;
    snell_sky sky;
    size_t light_count;
    double lights[MAX_LIGHTS][3];
} render_request;

int read_render_request(int count, char **words, render_request *request);

#endif
