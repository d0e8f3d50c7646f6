/* A scene on a GPU is made of pieces, each one of Vulkan's acceleration structures with a table for
 * the shaders. A piece at the bottom has some triangles or some solids of one part, or of the scene
 * itself. The one at the top places those. */
#ifndef SNELL_GPU_PIECE_H
#define SNELL_GPU_PIECE_H

#include "gpu/buffer.h"
#include "scene/instance.h"

typedef struct snl_piece {
    const snell_scene *owner;
    VkGeometryTypeKHR type;
    uint32_t first_id; /* it has the next `count` of its type that were not dropped */
    uint32_t count;
    VkAccelerationStructureKHR handle;
    VkDeviceAddress structure, table;
    snl_gpu_buffer storage; /* of a run of pieces, with the first of them */
} snl_piece;

struct snl_gpu_scene {
    snl_gpu *gpu;
    snl_array pieces; /* those at the bottom, in the order of their owners' addresses */
    snl_piece top;
    size_t bytes;
};

/* For a piece's primitives or placements: what the build reads, and what the shaders read. */
typedef void snl_piece_writer(const snl_piece *piece, void *input, void *table);

/* The most primitives that this GPU takes in one piece. */
uint32_t snl_piece_room(const snl_gpu *gpu, VkGeometryTypeKHR type);

/* Makes the structure and the table of each piece. Destroy them even after a failure. */
VkResult snl_build_pieces(snell_scene *scene, snl_piece *pieces, size_t count,
                          snl_piece_writer *write);
void snl_destroy_piece(const snl_gpu *gpu, snl_piece *piece);

/* Adds the pieces that hold an owner's primitives to the scene's. False if memory ran out. */
bool snl_list_pieces(snell_scene *scene, const snell_scene *owner);

/* For those. The table has their names, and then the solids. */
snl_piece_writer snl_write_primitives;

#endif
