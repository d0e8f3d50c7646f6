/* A world's life and its shapes. */
#include "world/world.h"

#include "base/float_mode.h"
#include "world/shapes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

snell_status snell_world_create(snell_world **world) {
    if (!world) {
        return SNL_REFUSE_NULL();
    }
    snell_world *made = calloc(1, sizeof *made);
    if (!made) {
        return SNL_REFUSE_MEMORY();
    }
    made->camera = snell_world_camera(NULL);
    made->up = (vec3){0, 1, 0};
    snell_status status =
        snell_world_add_material(made, &(snell_material){.color = {0.8F, 0.8F, 0.8F}}, NULL);
    if (status != SNELL_OK) {
        snell_world_destroy(made);
        return status;
    }
    *world = made;
    return SNELL_OK;
}

void snell_world_destroy(snell_world *world) {
    if (!world) {
        return;
    }
    for (size_t i = 0; i < world->meshes.count; i++) {
        snl_free_mesh(&world->meshes.items[i]);
    }
    free(world->meshes.items);
    free(world->spheres.items);
    free(world->boxes.items);
    free(world->materials.items);
    free(world->lights.items);
    free(world->text.items);
    free(world->objects.items);
    free(world->material_names.items);
    free(world->cameras.items);
    free(world);
}

void snl_warn(snell_world *world, const char *format, ...) {
    if (world->warning_count == SNL_MAX_WARNINGS) {
        return;
    }
    char *warning = world->warnings[world->warning_count];
    va_list arguments;
    va_start(arguments, format);
    snl_format_message(warning, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < world->warning_count; i++) {
        if (strcmp(world->warnings[i], warning) == 0) {
            return;
        }
    }
    if (++world->warning_count == SNL_MAX_WARNINGS) {
        (void)snprintf(warning, SNL_MESSAGE_SIZE, "further warnings are left out");
    }
}

const char *snell_world_warning(const snell_world *world, size_t index) {
    return world && index < world->warning_count ? world->warnings[index] : NULL;
}

static snell_status check_room(const snell_world *world, size_t more) {
    if (world->triangle_count + world->spheres.count + world->boxes.count + more >
        SNELL_MAX_PRIMITIVES) {
        return SNL_REFUSE(SNELL_OVER_LIMIT, "a world may have at most %d shapes",
                          SNELL_MAX_PRIMITIVES);
    }
    return SNELL_OK;
}

snell_status snl_adopt_mesh(snell_world *world, snl_mesh *mesh, const double *matrix,
                            const snl_name *names, size_t name_count) {
    for (int i = 0; matrix && i < 12; i++) {
        if (!isfinite(matrix[i])) {
            return SNL_REFUSE(SNELL_BAD_ARGUMENT, "the matrix holds a number that is not finite");
        }
    }
    SNL_REQUIRE(snl_check_material_id(world, mesh->material));
    for (size_t i = 0; i < mesh->materials.count; i++) {
        SNL_REQUIRE(snl_check_material_id(world, mesh->materials.items[i]));
    }
    SNL_REQUIRE(check_room(world, mesh->triangles.count));
    SNL_REQUIRE(SNL_RESERVE(world->meshes, 1));
    SNL_REQUIRE(SNL_RESERVE(world->objects, name_count));
    mesh->first_object = (uint32_t)world->objects.count;
    for (size_t i = 0; i < name_count; i++) {
        world->objects.items[world->objects.count++] = names[i];
    }
    snl_place_mesh(mesh, matrix);
    world->triangle_count += mesh->triangles.count;
    world->meshes.items[world->meshes.count++] = *mesh;
    *mesh = (snl_mesh){0};
    return SNELL_OK;
}

snell_status snell_world_add_mesh(snell_world *world, const snell_mesh *mesh,
                                  const snell_mesh_options *options) {
    static const snell_mesh_options defaults;
    options = options ? options : &defaults;
    if (!world || !mesh) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(SNL_CHECK_EXTENSIONS("snell_mesh", mesh, 0));
    SNL_REQUIRE(SNL_CHECK_EXTENSIONS("snell_mesh_options", options, 0));
    snl_float_mode mode = snl_enter_standard_floats();
    snl_mesh copy = {0};
    snell_status status = snl_copy_mesh(&copy, mesh, options);
    if (status == SNELL_OK) {
        status = snl_adopt_mesh(world, &copy, options->matrix, &(snl_name){0}, 1);
    }
    snl_free_mesh(&copy);
    snl_leave_standard_floats(mode);
    return status;
}

static snell_status add_lone_object(snell_world *world, uint32_t material) {
    SNL_REQUIRE(snl_check_material_id(world, material));
    SNL_REQUIRE(check_room(world, 1));
    return SNL_APPEND(world->objects, 0);
}

snell_status snell_world_add_sphere(snell_world *world, const double center[3], double radius,
                                    uint32_t material) {
    if (!world || !center) {
        return SNL_REFUSE_NULL();
    }
    snl_world_sphere sphere = {vec3_from_doubles(center), radius, material,
                               (uint32_t)world->objects.count};
    if (!point_is_finite(sphere.center) || !isfinite(radius) || radius <= 0) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT,
                          "a sphere needs a finite center and a radius above zero");
    }
    SNL_REQUIRE(SNL_RESERVE(world->spheres, 1));
    SNL_REQUIRE(add_lone_object(world, material));
    return SNL_APPEND(world->spheres, sphere);
}

snell_status snell_world_add_box(snell_world *world, const double lower[3], const double upper[3],
                                 uint32_t material) {
    if (!world || !lower || !upper) {
        return SNL_REFUSE_NULL();
    }
    for (int axis = 0; axis < 3; axis++) {
        if (!isfinite(lower[axis]) || !isfinite(upper[axis]) || lower[axis] > upper[axis]) {
            return SNL_REFUSE(SNELL_BAD_ARGUMENT,
                              "a box needs finite corners, and lower is above upper in %c",
                              "xyz"[axis]);
        }
    }
    snl_world_box box = {{vec3_from_doubles(lower), vec3_from_doubles(upper)},
                         material,
                         (uint32_t)world->objects.count};
    SNL_REQUIRE(SNL_RESERVE(world->boxes, 1));
    SNL_REQUIRE(add_lone_object(world, material));
    return SNL_APPEND(world->boxes, box);
}

static snl_bounds find_bounds(const snell_world *world) {
    snl_bounds bounds = bounds_of_nothing();
    snl_shape shape;
    for (snl_shape_walk walk = walk_all_shapes(world); snl_next_shape(&walk, &shape);) {
        bounds_merge(&bounds, shape_bounds(&shape));
    }
    return bounds;
}

snell_world_info snell_world_describe(const snell_world *world) {
    snell_world_info info = {0};
    if (!world) {
        return info;
    }
    info.triangles = world->triangle_count;
    info.spheres = world->spheres.count;
    info.boxes = world->boxes.count;
    info.materials = world->materials.count;
    info.objects = world->objects.count;
    info.lights = world->lights.count;
    snl_float_mode mode = snl_enter_standard_floats();
    snl_bounds bounds = find_bounds(world);
    if (!bounds_are_empty(bounds)) {
        vec3_to_doubles(bounds.lower, info.lower);
        vec3_to_doubles(bounds.upper, info.upper);
    }
    snl_leave_standard_floats(mode);
    return info;
}
