#include "model.h"

#include "support/data.h"
#include "utility.h"

#include <limits.h>
#include <lzma.h>
#include <stdio.h>
#include <string.h>

static view parse_view(char *line) {
    view camera = {0};
    snprintf(camera.name, sizeof camera.name, "%s", strsep(&line, "\t"));
    double numbers[13];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        char *start = line;
        numbers[i] = line ? strtod(start, &line) : 0;
        if (line == start) {
            die("the view '%s' has only %zu of its %zu numbers", camera.name, i, COUNT_OF(numbers));
        }
    }
    camera.eye = vec3_from_doubles(numbers);
    camera.at = vec3_from_doubles(numbers + 3);
    camera.up = vec3_from_doubles(numbers + 6);
    camera.fov_degrees = numbers[9];
    camera.light = vec3_from_doubles(numbers + 10);
    return camera;
}

size_t read_views(view views[MAX_VIEWS]) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/bench/views.tsv", data_folder());
    FILE *file = fopen(path, "r");
    if (!file) {
        return 0;
    }
    size_t count = 0;
    char line[1024];
    for (bool header = true; fgets(line, sizeof line, file); header = false) {
        if (header || line[strspn(line, " \t\r\n")] == '\0') {
            continue;
        }
        if (count == MAX_VIEWS) {
            die("%s has more than %d views", path, MAX_VIEWS);
        }
        views[count++] = parse_view(line);
    }
    fclose(file);
    return count;
}

typedef struct xz_file {
    char path[PATH_MAX];
    FILE *file;
    lzma_stream stream;
    uint8_t input[1 << 16];
} xz_file;

static void read_bytes(xz_file *source, void *bytes, size_t size) {
    lzma_stream *stream = &source->stream;
    stream->next_out = bytes;
    stream->avail_out = size;
    while (stream->avail_out > 0) {
        if (stream->avail_in == 0) {
            stream->next_in = source->input;
            stream->avail_in = fread(source->input, 1, sizeof source->input, source->file);
        }
        if (lzma_code(stream, LZMA_RUN) != LZMA_OK && stream->avail_out > 0) {
            die("%s is damaged or cut short", source->path);
        }
    }
}

/* Reads a line of the header that must begin with `start`, and returns any number after that. */
static size_t expect_line(xz_file *source, const char *start) {
    char line[128] = {0};
    for (size_t i = 0; i + 1 < sizeof line && !strchr(line, '\n'); i++) {
        read_bytes(source, &line[i], 1);
    }
    if (strncmp(line, start, strlen(start)) != 0) {
        die("%s: expected '%s' in the header", source->path, start);
    }
    return strtoul(line + strlen(start), NULL, 10);
}

/* The benchmark's scenes all have this one layout. */
static model read_ply(xz_file *source) {
    expect_line(source, "ply");
    expect_line(source, "format binary_little_endian");
    size_t vertex_count = expect_line(source, "element vertex");
    expect_line(source, "property float x");
    expect_line(source, "property float y");
    expect_line(source, "property float z");
    size_t triangle_count = expect_line(source, "element face");
    expect_line(source, "property list uchar");
    expect_line(source, "end_header");

    model mesh = allocate_mesh(vertex_count, triangle_count);
    read_bytes(source, mesh.vertices, vertex_count * sizeof *mesh.vertices);
    for (size_t i = 0; i < triangle_count; i++) {
        uint8_t face[1 + sizeof *mesh.triangles];
        read_bytes(source, face, sizeof face);
        if (face[0] != 3) {
            die("%s: face %zu is not a triangle", source->path, i);
        }
        memcpy(mesh.triangles[i], face + 1, sizeof *mesh.triangles);
    }
    return mesh;
}

model read_model(const view *camera) {
    xz_file source = {.stream = LZMA_STREAM_INIT};
    snprintf(source.path, sizeof source.path, "%s/bench/%s.ply.xz", data_folder(), camera->name);
    source.file = fopen(source.path, "rb");
    if (!source.file || lzma_stream_decoder(&source.stream, UINT64_MAX, 0) != LZMA_OK) {
        die("cannot read %s", source.path);
    }
    model mesh = read_ply(&source);
    mesh.camera = *camera;
    lzma_end(&source.stream);
    fclose(source.file);
    return mesh;
}

model allocate_mesh(size_t vertex_count, size_t triangle_count) {
    model mesh = {.primitives = triangle_count, .vertex_count = vertex_count};
    mesh.vertices = allocate(vertex_count + 1, sizeof *mesh.vertices);
    mesh.triangles = allocate(triangle_count, sizeof *mesh.triangles);
    return mesh;
}

void free_model(model *geometry) {
    release(geometry->vertices);
    release(geometry->triangles);
    release(geometry->spheres);
}
