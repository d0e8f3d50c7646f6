/* Hands a world's shapes to the query library, layer by layer, since the lowest geometry wins a
 * tie. */
#include "render/copies.h"
#include "render/stage.h"

#include <stdlib.h>

typedef struct assembly {
    snell_stage *stage;
    snell_builder *builder;
    SNL_LIST(void *) arrays; /* that the builder borrows */
    float **vertices;        /* each mesh's, once they are needed */
} assembly;

static void *borrow_array(assembly *work, size_t count, size_t size) {
    void *array = SNL_RESERVE(work->arrays, 1) == SNELL_OK ? malloc(count * size) : NULL;
    if (array) {
        work->arrays.items[work->arrays.count++] = array;
    }
    return array;
}

/* A finite number that is too large stays finite, so that the builder refuses it and does not just
 * drop its shape. */
static float round_coordinate(double value) {
    return fabs(value) > 1e38 && isfinite(value) ? 1e38F : (float)value;
}

static void round_point(const snell_stage *stage, vec3 point, float rounded[3]) {
    rounded[0] = round_coordinate(point.x - stage->origin.x);
    rounded[1] = round_coordinate(point.y - stage->origin.y);
    rounded[2] = round_coordinate(point.z - stage->origin.z);
}

/* The part's own triangles; NULL if there is no memory. */
static const snl_triple *list_triangles(assembly *work, const snl_part *part, size_t count) {
    if (!part->members) {
        return part->mesh->triangles.items;
    }
    snl_triple *triangles = borrow_array(work, count, sizeof *triangles);
    for (size_t i = 0; triangles && i < count; i++) {
        triangles[i] = part->mesh->triangles.items[part->members[i]];
    }
    return triangles;
}

static snell_status add_triangles(assembly *work, snl_part *part, size_t count) {
    const snl_mesh *mesh = part->mesh;
    float **vertices = &work->vertices[mesh - work->stage->world->meshes.items];
    if (!*vertices) {
        *vertices = borrow_array(work, mesh->positions.count, sizeof(float[3]));
        for (size_t i = 0; *vertices && i < mesh->positions.count; i++) {
            round_point(work->stage, mesh->positions.items[i], *vertices + 3 * i);
        }
    }
    const snl_triple *triangles = *vertices ? list_triangles(work, part, count) : NULL;
    uint32_t *kept = NULL;
    SNL_REQUIRE(triangles ? snl_drop_copies(*vertices, triangles, &count, &kept)
                          : SNL_REFUSE_MEMORY());
    if (kept) {
        for (size_t i = 0; i < count; i++) {
            kept[i] = part_member(part, kept[i]);
        }
        free(part->members);
        part->members = kept;
        part->count = count;
        triangles = list_triangles(work, part, count);
    }
    if (!triangles) {
        return SNL_REFUSE_MEMORY();
    }
    snell_mesh added = {.vertices = *vertices,
                        .vertex_count = mesh->positions.count,
                        .indices = (const void *)triangles,
                        .triangle_count = count};
    return snl_adopt(snell_add_mesh(work->builder, &added, NULL));
}

static snell_status add_spheres(assembly *work, const snl_part *part, size_t count) {
    snell_sphere *spheres = borrow_array(work, count, sizeof *spheres);
    if (!spheres) {
        return SNL_REFUSE_MEMORY();
    }
    for (uint32_t i = 0; i < count; i++) {
        const snl_world_sphere *sphere = &work->stage->world->spheres.items[part_member(part, i)];
        round_point(work->stage, sphere->center, spheres[i].center);
        spheres[i].radius = round_coordinate(sphere->radius);
    }
    snell_sphere_set added = {.spheres = spheres, .count = count};
    return snl_adopt(snell_add_spheres(work->builder, &added, NULL));
}

static snell_status add_boxes(assembly *work, const snl_part *part, size_t count) {
    snell_box *boxes = borrow_array(work, count, sizeof *boxes);
    if (!boxes) {
        return SNL_REFUSE_MEMORY();
    }
    for (uint32_t i = 0; i < count; i++) {
        snl_bounds bounds = work->stage->world->boxes.items[part_member(part, i)].bounds;
        round_point(work->stage, bounds.lower, boxes[i].lower);
        round_point(work->stage, bounds.upper, boxes[i].upper);
    }
    snell_box_set added = {.boxes = boxes, .count = count};
    return snl_adopt(snell_add_boxes(work->builder, &added, NULL));
}

/* Counts the shapes of the part's list that are in the layer, and lists them if it has room. */
static size_t find_members(snell_stage *stage, const snl_part *part, size_t length,
                           snl_layer layer) {
    bool uniform = part->mesh && !part->mesh->materials.count;
    size_t count = 0;
    for (size_t i = 0; i < length && !(uniform && i); i++) {
        const snl_finish *finish = &stage->finishes.items[member_material(stage->world, part, i)];
        stage->has_see_through = stage->has_see_through || finish->see_through;
        if (finish->layer == layer && part->members) {
            part->members[count] = (uint32_t)i;
        }
        count += finish->layer == layer;
    }
    return uniform ? count * length : count;
}

static bool has_one_material(const snell_world *world, const snl_part *part, size_t count) {
    if (part->mesh && !part->mesh->materials.count) {
        return true;
    }
    const uint32_t material = member_material(world, part, part_member(part, 0));
    size_t same = 1;
    while (same < count &&
           member_material(world, part, part_member(part, (uint32_t)same)) == material) {
        same++;
    }
    return same == count;
}

static snell_status add_part(assembly *work, snl_part wanted, size_t length, snl_layer layer) {
    snell_stage *stage = work->stage;
    size_t count = find_members(stage, &wanted, length, layer);
    if (!count) {
        return SNELL_OK;
    }
    stage->has_layer[layer] = true;
    wanted.count = count;
    SNL_REQUIRE(SNL_APPEND(stage->parts, wanted));
    snl_part *part = &stage->parts.items[stage->parts.count - 1];
    if (count < length) {
        part->members = calloc(count, sizeof *part->members);
        if (!part->members) {
            return SNL_REFUSE_MEMORY();
        }
        (void)find_members(stage, part, length, layer);
    }
    part->alike = !part->smooth && has_one_material(stage->world, part, count);
    if (part->mesh) {
        return add_triangles(work, part, count);
    }
    return (part->kind == SNL_SPHERE ? add_spheres : add_boxes)(work, part, count);
}

static snell_status assemble(assembly *work, const snell_build_options *options) {
    const snell_world *world = work->stage->world;
    SNL_REQUIRE(snl_adopt(snell_builder_create(&work->builder)));
    for (snl_layer layer = 0; layer < SNL_LAYER_COUNT; layer++) {
        for (size_t i = 0; i < world->meshes.count; i++) {
            const snl_mesh *mesh = &world->meshes.items[i];
            snl_part part = {.kind = SNL_TRIANGLE,
                             .mesh = mesh,
                             .smooth = mesh->normals.count,
                             .colored = mesh->vertex_colors.count || mesh->triangle_colors.count};
            work->stage->has_smooth = work->stage->has_smooth || part.smooth;
            SNL_REQUIRE(add_part(work, part, mesh->triangles.count, layer));
        }
        SNL_REQUIRE(add_part(work, (snl_part){.kind = SNL_SPHERE}, world->spheres.count, layer));
        SNL_REQUIRE(add_part(work, (snl_part){.kind = SNL_BOX}, world->boxes.count, layer));
    }
    return snl_adopt(snell_build(work->builder, options, &work->stage->scene));
}

snell_status snl_build_geometry(snell_stage *stage, const snell_build_options *options) {
    assembly work = {.stage = stage,
                     .vertices = calloc(stage->world->meshes.count + 1, sizeof(float *))};
    snell_status status = work.vertices ? assemble(&work, options) : SNL_REFUSE_MEMORY();
    snell_builder_destroy(work.builder);
    for (size_t i = 0; i < work.arrays.count; i++) {
        free(work.arrays.items[i]);
    }
    free(work.arrays.items);
    free(work.vertices);
    return status;
}
