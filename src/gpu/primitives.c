/* The bottom-level accels. They take the floats of the owner's leaves, which are relative to its
 * anchor, so that the GPU drops and keeps just what the processor does. */
#include "gpu/accel.h"
#include "gpu/layout.h"

static VkGeometryTypeKHR type_of(const snell_scene *owner, uint32_t geometry) {
    return owner->geometries[geometry].kind == SNL_TRIANGLE ? VK_GEOMETRY_TYPE_TRIANGLES_KHR
                                                            : VK_GEOMETRY_TYPE_AABBS_KHR;
}

/* Moves on to the next primitive of the type that was not dropped, which may be this one. */
static bool seek(const snell_scene *owner, VkGeometryTypeKHR type, uint32_t *geometry,
                 uint32_t *id) {
    for (; *geometry < owner->geometry_count; *id = owner->ids.first[++*geometry]) {
        for (; type_of(owner, *geometry) == type && *id < owner->ids.first[*geometry + 1]; ++*id) {
            if (leaf_holding(&owner->leaves, *id)) {
                return true;
            }
        }
    }
    return false;
}

static bool list_type(snell_scene *scene, const snell_scene *owner, VkGeometryTypeKHR type) {
    snl_accel *accel = NULL;
    const uint32_t room = snl_accel_room(scene->gpu->gpu, type);
    for (uint32_t geometry = 0, id = SNL_FIRST_ID; seek(owner, type, &geometry, &id); id++) {
        if (!accel || accel->count == room) {
            accel = snl_extend(&scene->memory, &scene->gpu->accels, 1, sizeof *accel);
            if (!accel) {
                return false;
            }
            *accel = (snl_accel){owner, type, .first_id = id};
        }
        accel->count++;
    }
    return true;
}

bool snl_list_accels(snell_scene *scene, const snell_scene *owner) {
    return owner->primitive_count == 0 ||
           (list_type(scene, owner, VK_GEOMETRY_TYPE_TRIANGLES_KHR) &&
            list_type(scene, owner, VK_GEOMETRY_TYPE_AABBS_KHR));
}

/* With room for what the shaders' rounding adds to the solid. */
static snl_bounds bound_solid(const snl_gpu_solid *solid) {
    snl_shape shape;
    widen_shape((snl_shape_kind)solid->kind, solid->numbers, 1, &shape);
    double lower[3] = {shape.numbers[0], shape.numbers[1], shape.numbers[2]};
    double upper[3] = {lower[0], lower[1], lower[2]};
    if (snl_shape_is_good(&shape)) { /* rounding may have shrunk it to a point */
        snl_bound_shape(&shape, (const double[3]){0}, lower, upper);
    }
    const double margin =
        0x1p-20 * vec3_max_norm(vec3_sub(vec3_from_doubles(upper), vec3_from_doubles(lower)));
    for (int axis = 0; axis < 3; axis++) {
        lower[axis] -= margin;
        upper[axis] += margin;
    }
    return round_bounds_outward(lower, upper);
}

static snl_bounds bound_triangle(const float corners[9]) {
    snl_bounds box = empty_bounds();
    for (size_t i = 0; i < 9; i += 3) {
        box = unite(box, (snl_bounds){quad_load_xyz(corners + i), quad_load_xyz(corners + i)});
    }
    return box;
}

static snl_gpu_solid read_floats(const snell_scene *owner, uint32_t id) {
    const snl_leaf leaf = open_leaf(&owner->leaves, leaf_holding(&owner->leaves, id));
    size_t lane = 0;
    while (leaf_id(leaf, lane) != id) {
        lane++;
    }
    snl_gpu_solid shape = {.kind = leaf.kind};
    for (size_t i = 0; i < shape_numbers(leaf.kind); i++) {
        shape.numbers[i] = leaf_row(leaf, i)[lane];
    }
    return shape;
}

void snl_write_primitives(const snl_accel *accel, void *input, void *table) {
    const snell_scene *owner = accel->owner;
    snl_gpu_name *names = table;
    uint32_t id = accel->first_id;
    uint32_t geometry = geometry_of(&owner->ids, id);
    for (size_t i = 0; i < accel->count && seek(owner, accel->type, &geometry, &id); i++, id++) {
        const snl_gpu_solid shape = read_floats(owner, id);
        snl_bounds box;
        if (shape.kind == SNL_TRIANGLE) {
            memcpy((char *)input + i * sizeof shape.numbers, shape.numbers, sizeof shape.numbers);
            box = bound_triangle(shape.numbers);
        } else {
            box = bound_solid(&shape);
            ((VkAabbPositionsKHR *)input)[i] = (VkAabbPositionsKHR){
                box.lower[0], box.lower[1], box.lower[2], box.upper[0], box.upper[1], box.upper[2]};
            ((snl_gpu_solid *)(names + accel->count))[i] = shape;
        }
        const quad sides = extent_of(box);
        names[i] = (snl_gpu_name){id - owner->ids.first[geometry], geometry,
                                  owner->geometries[geometry].mask,
                                  (float)greater(sides[0], greater(sides[1], sides[2]))};
    }
}
