/* Assimp can crash, loop or take all memory on a damaged file, so it runs in a child process.
 *
 * The child is a small program that the library carries in itself, so no installed file has to be
 * found. A fork of the caller would not do: it would inherit locks that other threads hold, and an
 * address space that makes a limit on memory meaningless. */
#ifndef SNELL_IO_MESH_ASSIMP_PROCESS_H
#define SNELL_IO_MESH_ASSIMP_PROCESS_H

#include "io/file.h"

/* A running child. It ends with the thread that started it, at the latest. */
typedef struct snl_assimp snl_assimp;

/* Each is for the child's whole life, not for one request. */
typedef struct snl_assimp_limits {
    uint64_t seconds, memory;
} snl_assimp_limits;

snl_assimp_limits snl_assimp_limits_for(uint64_t file_size);

/* Has Assimp read a file's bytes, and starts the child first if *assimp is NULL. The reply is a
 * scene as protocol.h lays it out, but is not checked. Even after a failure, the caller frees the
 * reply and stops the child. The message does not name the file. */
snell_status snl_ask_assimp(snl_assimp **assimp, const char *extension, snl_piece file,
                            snl_assimp_limits limits, snl_bytes *reply);

/* NULL is allowed. */
void snl_stop_assimp(snl_assimp *assimp);

#endif
