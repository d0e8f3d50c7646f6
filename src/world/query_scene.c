/* A world's geometry as it is, for callers with queries of their own. */
#include "world/shapes.h"

#include <stdlib.h>

const snell_identity snl_nobody = {SNELL_NONE, SNELL_NONE, SNELL_NONE, SNELL_NONE, SNELL_NONE};

bool snell_world_mesh(const snell_world *world, size_t index, snell_mesh_info *mesh) {
    if (!world || !mesh || index >= world->meshes.count) {
        return false;
    }
    const snl_mesh *own = &world->meshes.items[index];
    *mesh = (snell_mesh_info){(const double *)own->positions.items,
                              (const uint32_t *)own->triangles.items, own->positions.count,
                              own->triangles.count, .instanced = own->instanced};
    return true;
}

bool snell_world_instance(const snell_world *world, size_t index, snell_instance_info *instance) {
    if (!world || !instance || index >= world->instances.count) {
        return false;
    }
    const snl_instance *own = &world->instances.items[index];
    *instance = (snell_instance_info){.mesh = own->mesh, .object = own->first_object};
    memcpy(instance->matrix, own->matrix.at, sizeof instance->matrix);
    return true;
}

bool snell_world_solid(const snell_world *world, snell_solid_kind kind, size_t index,
                       double numbers[8]) {
    if (!world || !numbers || (unsigned)kind >= SNL_SOLID_KINDS ||
        index >= world->solids[kind].count) {
        return false;
    }
    memcpy(numbers, world->solids[kind].items[index].numbers, sizeof(double[8]));
    return true;
}

static snell_identity identify_triangle(const snell_world *world, uint32_t index, uint32_t triangle,
                                        uint32_t first_object) {
    const snl_mesh *mesh = &world->meshes.items[index];
    return triangle < mesh->triangles.count
               ? (snell_identity){first_object + snl_mesh_object(mesh, triangle),
                                  mesh_material(mesh, triangle), index, triangle,
                                  snl_mesh_face(mesh, triangle)}
               : snl_nobody;
}

snell_identity snell_world_identify(const snell_world *world, snell_id id) {
    const uint32_t primitive = id.primitive, geometry = id.geometry, instance = id.instance;
    if (!world || (instance != SNELL_NONE && (instance >= world->instances.count || geometry))) {
        return snl_nobody;
    }
    if (instance != SNELL_NONE) {
        const snl_instance *placed = &world->instances.items[instance];
        return identify_triangle(world, placed->mesh, primitive, placed->first_object);
    }
    if (geometry < world->meshes.count) {
        const snl_mesh *mesh = &world->meshes.items[geometry];
        return mesh->instanced ? snl_nobody
                               : identify_triangle(world, geometry, primitive, mesh->first_object);
    }
    const size_t kind = geometry - world->meshes.count;
    snell_identity found = snl_nobody;
    if (kind < SNL_SOLID_KINDS && primitive < world->solids[kind].count) {
        found.object = world->solids[kind].items[primitive].object;
        found.material = world->solids[kind].items[primitive].material;
    }
    return found;
}

snell_status snl_add_solids(snell_builder *builder, snl_shape_kind kind, const void *numbers,
                            size_t count, size_t stride, snell_scalar type) {
    if (kind == SNL_SPHERE) {
        return snl_adopt(snell_add_spheres(
            builder, &(snell_sphere_set){numbers, count, stride, .type = type}, NULL));
    }
    if (kind == SNL_BOX) {
        return snl_adopt(
            snell_add_boxes(builder, &(snell_box_set){numbers, count, stride, .type = type}, NULL));
    }
    const uint32_t flags = kind == SNL_CAPPED_CONE ? SNELL_CONE_CAPS : 0;
    return snl_adopt(snell_add_cones(
        builder, &(snell_cone_set){numbers, count, stride, type, .flags = flags}, NULL));
}

static snell_status add_mesh(snell_builder *builder, const snl_mesh *mesh) {
    snell_mesh added = {.vertices = mesh->positions.items,
                        .vertex_count = mesh->positions.count,
                        .vertex_type = SNELL_DOUBLE,
                        .indices = (const void *)mesh->triangles.items,
                        .triangle_count = mesh->triangles.count};
    return snl_adopt(snell_add_mesh(builder, &added, NULL));
}

static snell_status build_part(const snl_mesh *mesh, snell_build_options options,
                               snell_scene **part) {
    snell_builder *builder = NULL;
    SNL_REQUIRE(snl_adopt(snell_builder_create(&builder)));
    options.progress = NULL; /* its share rises once, in the last build */
    snell_status status = add_mesh(builder, mesh);
    status = status == SNELL_OK ? snl_adopt(snell_build(builder, &options, part)) : status;
    snell_builder_destroy(builder);
    return status;
}

static snell_status fill_builder(const snell_world *world, const snell_build_options *options,
                                 snell_builder *builder, snell_scene **parts) {
    for (size_t i = 0; i < world->meshes.count; i++) {
        const snl_mesh *mesh = &world->meshes.items[i];
        SNL_REQUIRE(mesh->instanced ? build_part(mesh, *options, &parts[i]) : SNELL_OK);
        SNL_REQUIRE(add_mesh(builder, mesh->instanced ? &(snl_mesh){0} : mesh));
    }
    snl_shape_kind end = SNL_SOLID_KINDS;
    while (end && !world->solids[end - 1].count) {
        end--;
    }
    for (snl_shape_kind kind = 0; kind < end; kind++) {
        SNL_REQUIRE(snl_add_solids(builder, kind, world->solids[kind].items,
                                   world->solids[kind].count, sizeof(snl_solid), SNELL_DOUBLE));
    }
    for (size_t i = 0; i < world->instances.count; i++) {
        const snl_instance *instance = &world->instances.items[i];
        SNL_REQUIRE(snl_adopt(
            snell_add_instance(builder, parts[instance->mesh], instance->matrix.at, NULL)));
    }
    return SNELL_OK;
}

snell_status snell_world_build_scene(const snell_world *world, const snell_build_options *options,
                                     snell_scene **scene) {
    static const snell_build_options defaults;
    options = options ? options : &defaults;
    if (!world || !scene) {
        return SNL_REFUSE_NULL();
    }
    snell_scene **parts = calloc(world->meshes.count + 1, sizeof(snell_scene *));
    snell_builder *builder = NULL;
    snell_status status = parts ? snl_adopt(snell_builder_create(&builder)) : SNL_REFUSE_MEMORY();
    status = status == SNELL_OK ? fill_builder(world, options, builder, parts) : status;
    status = status == SNELL_OK ? snl_adopt(snell_build(builder, options, scene)) : status;
    snell_builder_destroy(builder);
    for (size_t i = 0; parts && i < world->meshes.count; i++) {
        snell_scene_destroy(parts[i]);
    }
    free(parts);
    return status;
}
