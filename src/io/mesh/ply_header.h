/* What a PLY file says that it holds. */
#ifndef SNELL_IO_MESH_PLY_HEADER_H
#define SNELL_IO_MESH_PLY_HEADER_H

#include "io/text/text.h"
#include "world/list.h"

typedef enum ply_type {
    PLY_INT8,
    PLY_UINT8,
    PLY_INT16,
    PLY_UINT16,
    PLY_INT32,
    PLY_UINT32,
    PLY_INT64,
    PLY_UINT64,
    PLY_FLOAT,
    PLY_DOUBLE
} ply_type;

static inline size_t ply_type_size(ply_type type) {
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
    return sizes[type];
}

typedef enum ply_role {
    PLY_X,
    PLY_Y,
    PLY_Z,
    PLY_NORMAL_X,
    PLY_NORMAL_Y,
    PLY_NORMAL_Z,
    PLY_RED,
    PLY_GREEN,
    PLY_BLUE,
    PLY_U,
    PLY_V,
    PLY_TEXTURE,    /* which of the header's textures a face shows */
    PLY_CORNER_UVS, /* a list of u and v for each corner */
    PLY_CORNERS,
    PLY_UNUSED,
    PLY_ROLE_COUNT
} ply_role;

typedef struct ply_property {
    ply_role role;
    ply_type type, length_type;
    bool is_list;
} ply_property;

typedef enum ply_kind { PLY_VERTICES, PLY_FACES, PLY_STRIPS, PLY_OTHER } ply_kind;

typedef struct ply_element {
    snl_word name;
    ply_kind kind;
    size_t count;
    size_t first_property, property_count;
    unsigned roles; /* a bit for each role that it has */
    ply_type color_type;
} ply_element;

static inline bool ply_has(const ply_element *element, ply_role role) {
    return element->roles >> role & 1U;
}

static inline bool ply_has_three(const ply_element *element, ply_role first) {
    return (element->roles >> first & 7U) == 7U;
}

typedef struct ply_header {
    bool ascii, big_endian;
    SNL_LIST(ply_element) elements;
    SNL_LIST(ply_property) properties;
    SNL_LIST(snl_word) textures; /* the names after "comment TextureFile" */
    size_t vertex_count;
    const char *odd_byte; /* the first outside a comment that is not printable ASCII; or NULL */
} ply_header;

/* It ends each message about data that is not as the header describes it. */
#define PLY_MISMATCH ", so the data does not match the header"

/* Leaves the text at the first byte of data. The caller frees the lists, even after a failure. */
snell_status snl_read_ply_header(snl_text *text, ply_header *header);

#endif
