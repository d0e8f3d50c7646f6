#include "accel/items.h"

#include "base/platform.h"

enum { CHUNK = 8192 };

/* A quick proof, in floats, that the area is not zero. Each product is within 3 * 2^-24 of its true
 * value, so a component of the cross product that is larger than that is not zero. A vertex that is
 * not finite leaves a NaN in one of the sums. */
SNL_INLINE bool surely_has_area(quad v0, quad v1, quad v2) {
    quad first = v1 - v0;
    quad second = v2 - v0;
    quad forward = first * quad_yzx(second);
    quad backward = quad_yzx(first) * second;
    quad excess =
        quad_abs(forward - backward) - (quad_abs(forward) + quad_abs(backward)) * 0x1p-21F;
    excess = excess + quad_abs(excess); /* zero where negative; keeps a NaN */
    return excess[0] + excess[1] + excess[2] > FLT_MIN;
}

SNL_INLINE snl_bounds bound_triangle(quad v0, quad v1, quad v2) {
    return include_point(include_point((snl_bounds){v0, v0}, v1), v2);
}

/* The float at or beyond `value`, away from the sphere. */
static float round_outward(double value, float outward) {
    float nearest = (float)value;
    bool inside = outward > 0 ? nearest < value : nearest > value;
    return inside ? nextafterf(nearest, outward) : nearest;
}

static snl_bounds bound_sphere(const snell_sphere *sphere) {
    snl_bounds box = {{0}, {0}};
    for (int axis = 0; axis < 3; axis++) {
        box.lower[axis] = round_outward((double)sphere->center[axis] - sphere->radius, -INFINITY);
        box.upper[axis] = round_outward((double)sphere->center[axis] + sphere->radius, INFINITY);
    }
    return box;
}

/* The slow way, for any primitive. False if it is dropped. */
SNL_OUT_OF_LINE bool bound_primitive(const snl_geometry *geometry, size_t primitive,
                                     snl_bounds *box) {
    snl_shape shape;
    read_primitive(geometry, primitive, &shape);
    if (geometry->kind == SNL_TRIANGLE) {
        *box = bound_triangle(quad_load_xyz(shape.triangle.vertices[0]),
                              quad_load_xyz(shape.triangle.vertices[1]),
                              quad_load_xyz(shape.triangle.vertices[2]));
    } else if (geometry->kind == SNL_SPHERE) {
        *box = bound_sphere(&shape.sphere);
    } else {
        *box = (snl_bounds){quad_load_xyz(shape.box.lower), quad_load_xyz(shape.box.upper)};
    }
    return shape_is_good(geometry->kind, &shape);
}

SNL_INLINE void add_item(snl_item *items, snl_item_summary *summary, snl_bounds box, uint32_t id,
                         snl_shape_kind kind) {
    items[summary->count++] = make_item(box, id, kind);
    summary->bounds = unite(summary->bounds, box);
    summary->centers = include_point(summary->centers, center_of(box));
}

/* Adds triangles up to the first whose area is in doubt, and returns its id. The loop makes no
 * call, so the summary stays in registers. */
SNL_OUT_OF_LINE uint32_t add_plain_triangles(snl_geometry mesh, uint32_t first_id, uint32_t id,
                                             uint32_t end, snl_item *items,
                                             snl_item_summary *summary) {
    snl_item_summary own = *summary;
    for (; id < end; id++) {
        quad v0 = quad_load_xyz(vertex_of(&mesh, id - first_id, 0));
        quad v1 = quad_load_xyz(vertex_of(&mesh, id - first_id, 1));
        quad v2 = quad_load_xyz(vertex_of(&mesh, id - first_id, 2));
        if (SNL_RARELY(!surely_has_area(v0, v1, v2))) {
            break;
        }
        add_item(items, &own, bound_triangle(v0, v1, v2), id, SNL_TRIANGLE);
    }
    *summary = own;
    return id;
}

typedef struct item_job {
    const snl_source *source;
    snl_item *items;
    snl_item_summary *chunks;
} item_job;

/* Packs the chunk's items at the start of its own stretch of the array. */
static void bound_chunk(void *context, size_t chunk, unsigned worker) {
    (void)worker;
    const item_job *job = context;
    const snl_id_map *ids = &job->source->ids;
    snl_item *items = job->items + chunk * CHUNK;
    snl_item_summary summary = {0, empty_bounds(), empty_bounds()};
    uint32_t id = SNL_FIRST_ID + (uint32_t)(chunk * CHUNK);
    uint32_t chunk_end = id + CHUNK;
    for (uint32_t index = geometry_of(ids, id); index < ids->geometry_count && id < chunk_end;
         index++) {
        const snl_geometry geometry = job->source->geometries[index];
        uint32_t first = ids->first[index];
        uint32_t end = ids->first[index + 1] < chunk_end ? ids->first[index + 1] : chunk_end;
        while (id < end) {
            if (geometry.kind == SNL_TRIANGLE) {
                id = add_plain_triangles(geometry, first, id, end, items, &summary);
            }
            snl_bounds box;
            if (id < end && bound_primitive(&geometry, id - first, &box)) {
                add_item(items, &summary, box, id, geometry.kind);
            }
            id += id < end;
        }
    }
    job->chunks[chunk] = summary;
}

/* Moves the last items into the gaps that dropped primitives left. */
static void close_gaps(snl_item *items, snl_item_summary *chunks, size_t chunk_count) {
    size_t gap = 0;
    size_t end = chunk_count;
    while (gap + 1 < end) {
        if (chunks[gap].count == CHUNK) {
            gap++;
        } else if (chunks[end - 1].count == 0) {
            end--;
        } else {
            items[gap * CHUNK + chunks[gap].count++] =
                items[(end - 1) * CHUNK + --chunks[end - 1].count];
        }
    }
}

bool snl_make_items(const snl_source *source, const snl_workers *workers, snl_item *items,
                    snl_item_summary *summary) {
    size_t chunk_count = (id_count(&source->ids) + (size_t)CHUNK - 1) / CHUNK;
    item_job job = {source, items, snl_allocate_aligned(chunk_count, sizeof *job.chunks)};
    if (!job.chunks) {
        return false;
    }
    snl_parallel_for(workers, chunk_count, bound_chunk, &job);
    *summary = (snl_item_summary){0, empty_bounds(), empty_bounds()};
    for (size_t chunk = 0; chunk < chunk_count; chunk++) {
        summary->count += job.chunks[chunk].count;
        summary->bounds = unite(summary->bounds, job.chunks[chunk].bounds);
        summary->centers = unite(summary->centers, job.chunks[chunk].centers);
    }
    close_gaps(items, job.chunks, chunk_count);
    snl_free_aligned(job.chunks);
    return true;
}
