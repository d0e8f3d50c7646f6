#include "world/shapes.h"

#include "world/elementary.h"

snl_shape_walk snl_walk_some_shapes(const snell_world *world, size_t most) {
    size_t count = world->triangle_count + world->spheres.count + world->boxes.count;
    return (snl_shape_walk){.world = world, .step = count / most + 1};
}

/* The lists are the meshes, then the spheres, then the boxes. */
static size_t list_length(const snell_world *world, size_t list) {
    if (list < world->meshes.count) {
        return world->meshes.items[list].triangles.count;
    }
    return list == world->meshes.count ? world->spheres.count : world->boxes.count;
}

static bool read_shape(const snell_world *world, size_t list, size_t index, snl_shape *shape) {
    if (list < world->meshes.count) {
        shape->kind = SNL_TRIANGLE;
        shape->material = mesh_material(&world->meshes.items[list], index);
        return mesh_corners(&world->meshes.items[list], index, shape->corners);
    }
    if (list == world->meshes.count) {
        const snl_world_sphere *sphere = &world->spheres.items[index];
        vec3 reach = {sphere->radius, sphere->radius, sphere->radius};
        *shape = (snl_shape){SNL_SPHERE,
                             sphere->material,
                             {vec3_sub(sphere->center, reach), vec3_add(sphere->center, reach)}};
    } else {
        const snl_world_box *box = &world->boxes.items[index];
        *shape = (snl_shape){SNL_BOX, box->material, {box->bounds.lower, box->bounds.upper}};
    }
    return true;
}

bool snl_next_shape(snl_shape_walk *walk, snl_shape *shape) {
    while (walk->list < walk->world->meshes.count + 2) {
        size_t index = walk->index;
        size_t length = list_length(walk->world, walk->list);
        if (index >= length) {
            walk->index -= length;
            walk->list++;
            continue;
        }
        walk->index += walk->step;
        if (read_shape(walk->world, walk->list, index, shape)) {
            return true;
        }
    }
    return false;
}

double snl_shape_area(const snl_shape *shape) {
    if (shape->kind == SNL_TRIANGLE) {
        return vec3_length(triangle_cross(shape->corners)) / 2;
    }
    vec3 size = vec3_sub(shape->corners[1], shape->corners[0]);
    return shape->kind == SNL_SPHERE ? SNL_PI * size.x * size.x
                                     : 2 * (size.x * size.y + size.y * size.z + size.z * size.x);
}

const snell_identity snl_nobody = {SNELL_NONE, SNELL_NONE, SNELL_NONE, SNELL_NONE, SNELL_NONE};

snell_identity snl_identify_shape(const snell_world *world, size_t list, uint32_t index) {
    snell_identity found = snl_nobody;
    if (list < world->meshes.count) {
        const snl_mesh *mesh = &world->meshes.items[list];
        return (snell_identity){mesh->first_object + snl_mesh_object(mesh, index),
                                mesh_material(mesh, index), (uint32_t)list, index,
                                snl_mesh_face(mesh, index)};
    }
    if (list == world->meshes.count) {
        found.object = world->spheres.items[index].object;
        found.material = world->spheres.items[index].material;
    } else {
        found.object = world->boxes.items[index].object;
        found.material = world->boxes.items[index].material;
    }
    return found;
}
