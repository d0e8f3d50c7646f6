/* Hands a world's shapes to the query library, layer by layer, since the lowest geometry wins a
 * tie. */
#include "render/copies.h"
#include "render/stage.h"

#include <stdlib.h>

/* An instanced mesh, built about its own origin. */
typedef struct built_mesh {
    snell_scene *scene;
    vec3 origin;
    size_t first_part;
} built_mesh;

typedef struct assembly {
    snell_stage *stage;
    snell_builder *builder, *part_builder;
    snell_builder *target;   /* whichever of the two takes shapes now */
    vec3 origin;             /* of the target */
    built_mesh *built;       /* for each mesh */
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

static void round_point(const assembly *work, vec3 point, float rounded[3]) {
    rounded[0] = round_coordinate(point.x - work->origin.x);
    rounded[1] = round_coordinate(point.y - work->origin.y);
    rounded[2] = round_coordinate(point.z - work->origin.z);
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
            round_point(work, mesh->positions.items[i], *vertices + 3 * i);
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
    return snl_adopt(snell_add_mesh(work->target, &added, NULL));
}

static snell_status add_solids(assembly *work, const snl_part *part, size_t count) {
    const size_t size = part->kind == SNL_SPHERE ? 4 : part->kind == SNL_BOX ? 6 : 8;
    const size_t end_size = part->kind == SNL_BOX ? 3 : 4; /* a point, and perhaps a radius */
    float *rounded = borrow_array(work, count, size * sizeof(float));
    if (!rounded) {
        return SNL_REFUSE_MEMORY();
    }
    for (uint32_t i = 0; i < count; i++) {
        const double *numbers =
            work->stage->world->solids[part->kind].items[part_member(part, i)].numbers;
        for (size_t end = 0; end < size; end += end_size) {
            round_point(work, vec3_from_doubles(numbers + end), rounded + i * size + end);
            if (end_size == 4) {
                rounded[i * size + end + 3] = round_coordinate(numbers[end + 3]);
            }
        }
    }
    return snl_add_solids(work->target, part->kind, rounded, count, 0, SNELL_FLOAT);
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
    return add_solids(work, part, count);
}

static snell_status add_mesh_layer(assembly *work, const snl_mesh *mesh, snl_layer layer) {
    snl_part part = {.kind = SNL_TRIANGLE,
                     .mesh = mesh,
                     .smooth = mesh->normals.count,
                     .colored = mesh->vertex_colors.count || mesh->triangle_colors.count};
    work->stage->has_smooth = work->stage->has_smooth || part.smooth;
    return add_part(work, part, mesh->triangles.count, layer);
}

static snell_status build_instanced(assembly *work, const snl_mesh *mesh,
                                    const snell_build_options *options, built_mesh *built) {
    snell_builder_destroy(work->part_builder);
    work->part_builder = NULL;
    SNL_REQUIRE(snl_adopt(snell_builder_create(&work->part_builder)));
    const vec3 center = bounds_center(mesh->bounds);
    const bool far = vec3_max_norm(center) > 4 * vec3_max_norm(bounds_size(mesh->bounds));
    work->target = work->part_builder;
    work->origin = built->origin = far ? center : (vec3){0, 0, 0};
    built->first_part = work->stage->parts.count;
    for (snl_layer layer = 0; layer < SNL_LAYER_COUNT; layer++) {
        SNL_REQUIRE(add_mesh_layer(work, mesh, layer));
    }
    snell_build_options silent = options ? *options : (snell_build_options){0};
    silent.progress = NULL;    /* its share rises once, in the last build */
    silent.device = SNELL_CPU; /* and that build takes it to the GPU */
    return snl_adopt(snell_build(work->part_builder, &silent, &built->scene));
}

static snell_status add_instance(assembly *work, const snl_instance *instance,
                                 const snell_build_options *options) {
    snell_stage *stage = work->stage;
    built_mesh *built = &work->built[instance->mesh];
    if (!built->scene) {
        SNL_REQUIRE(
            build_instanced(work, &stage->world->meshes.items[instance->mesh], options, built));
    }
    snl_matrix matrix = instance->matrix;
    matrix_set_column(&matrix, 3, vec3_sub(matrix_move(&matrix, built->origin), stage->origin));
    SNL_REQUIRE(SNL_APPEND(stage->placements,
                           (snl_placement){built->first_part, matrix_for_normals(&matrix)}));
    return snl_adopt(snell_add_instance(work->builder, built->scene, matrix.at, NULL));
}

static snell_status assemble(assembly *work, const snell_build_options *options) {
    const snell_world *world = work->stage->world;
    SNL_REQUIRE(snl_adopt(snell_builder_create(&work->builder)));
    work->target = work->builder;
    for (snl_layer layer = 0; layer < SNL_LAYER_COUNT; layer++) {
        for (size_t i = 0; i < world->meshes.count; i++) {
            const snl_mesh *mesh = &world->meshes.items[i];
            SNL_REQUIRE(mesh->instanced ? SNELL_OK : add_mesh_layer(work, mesh, layer));
        }
        for (snl_shape_kind kind = 0; kind < SNL_SOLID_KINDS; kind++) {
            SNL_REQUIRE(add_part(work, (snl_part){.kind = kind}, world->solids[kind].count, layer));
        }
    }
    work->stage->own_parts = work->stage->parts.count;
    for (size_t i = 0; i < world->instances.count; i++) {
        SNL_REQUIRE(add_instance(work, &world->instances.items[i], options));
    }
    return snl_adopt(snell_build(work->builder, options, &work->stage->scene));
}

snell_status snl_build_geometry(snell_stage *stage, const snell_build_options *options) {
    const size_t meshes = stage->world->meshes.count;
    assembly work = {.stage = stage,
                     .origin = stage->origin,
                     .built = calloc(meshes + 1, sizeof(built_mesh)),
                     .vertices = calloc(meshes + 1, sizeof(float *))};
    snell_status status =
        work.built && work.vertices ? assemble(&work, options) : SNL_REFUSE_MEMORY();
    snell_builder_destroy(work.builder);
    snell_builder_destroy(work.part_builder);
    for (size_t i = 0; work.built && i < meshes; i++) {
        snell_scene_destroy(work.built[i].scene);
    }
    for (size_t i = 0; i < work.arrays.count; i++) {
        free(work.arrays.items[i]);
    }
    free(work.arrays.items);
    free(work.built);
    free(work.vertices);
    return status;
}
