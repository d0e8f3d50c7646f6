/* The program that runs Assimp for Snell. It needs only the C library, and the build embeds it in
 * libsnell-render. */
#ifndef SNELL_IO_MESH_ASSIMP_CHILD_CHILD_H
#define SNELL_IO_MESH_ASSIMP_CHILD_CHILD_H

#include "io/mesh/assimp/protocol.h"
#include "io/plugin.h"

#include <assimp/cfileio.h>
#include <assimp/scene.h>
#include <stdio.h>

/* Writes the scene as protocol.h lays it out, and returns its size. With no stream it only
 * measures. `assimp` is the open library. */
uint64_t write_scene(FILE *stream, void *assimp, const struct aiScene *scene);

/* Assimp's view of the files, in which the request's is the only one. */
typedef struct lone_file {
    const char *name, *bytes;
    size_t size;
} lone_file;

struct aiFileIO offer_lone_file(const lone_file *file);

#endif
