/* The caller's geometry, as the builders read it. */
#ifndef SNELL_ACCEL_SOURCE_H
#define SNELL_ACCEL_SOURCE_H

#include "accel/ids.h"
#include "shape/shape.h"

typedef struct snl_geometry {
    snl_shape_kind kind;
    const char *records; /* vertices, spheres or boxes */
    size_t stride;
    const uint32_t *indices; /* of a mesh; NULL: the vertices in order */
} snl_geometry;

typedef struct snl_source {
    snl_id_map ids;
    snl_geometry *geometries;
} snl_source;

SNL_INLINE const float *record_at(const snl_geometry *geometry, size_t index) {
    return (const float *)(const void *)(geometry->records + index * geometry->stride);
}

SNL_INLINE const float *vertex_of(const snl_geometry *mesh, size_t triangle, size_t corner) {
    size_t position = 3 * triangle + corner;
    return record_at(mesh, mesh->indices ? mesh->indices[position] : position);
}

SNL_INLINE void read_primitive(const snl_geometry *geometry, size_t primitive, snl_shape *shape) {
    if (geometry->kind == SNL_TRIANGLE) {
        for (size_t corner = 0; corner < 3; corner++) {
            memcpy(shape->triangle.vertices[corner], vertex_of(geometry, primitive, corner),
                   sizeof(float[3]));
        }
    } else if (geometry->kind == SNL_SPHERE) {
        memcpy(&shape->sphere, record_at(geometry, primitive), sizeof(snell_sphere));
    } else {
        memcpy(&shape->box, record_at(geometry, primitive), sizeof(snell_box));
    }
}

#endif
