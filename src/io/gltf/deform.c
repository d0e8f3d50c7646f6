/* Morph targets and skins, in the pose that the file stores. */
#include "io/gltf/gltf.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct deformer {
    gltf_reader *gltf;
    gltf_span span;
    snl_mesh *mesh;
    gltf_accessor first, second;
    snl_matrix *blends; /* for each vertex */
} deformer;

static snell_status reopen(deformer *work, const json_t *object, const char *key, size_t width,
                           gltf_accessor *accessor) {
    free(accessor->own);
    SNL_REQUIRE(snl_gltf_open(work->gltf, object, key, width, width,
                              work->span.first + work->span.count, accessor));
    return snl_gltf_count_items(work->gltf, accessor->bytes ? work->span.count / 8 : 0);
}

static snell_status add_target(deformer *work, const json_t *target, double weight) {
    static const char *const names[] = {"POSITION", "NORMAL", "TANGENT"};
    snl_mesh *mesh = work->mesh;
    for (size_t kind = 0; kind < 3; kind++) {
        SNL_REQUIRE(reopen(work, target, names[kind], 3, &work->first));
        for (size_t i = 0; work->first.bytes && i < work->span.count; i++) {
            const size_t vertex = work->span.base + i;
            vec3 change;
            snl_gltf_points(&work->first, work->span.first + i, 1, &change);
            if (kind == 0) {
                mesh->positions.items[vertex] =
                    vec3_along(mesh->positions.items[vertex], change, weight);
            } else if (kind == 1 && mesh->normals.count) {
                float *normal = mesh->normals.items[vertex].xyz;
                vec3_to_floats(vec3_along(vec3_from_floats(normal), change, weight), normal);
            } else if (kind == 2 && mesh->tangents.count) {
                mesh->tangents.items[vertex] += vec3_narrow(vec3_scale(change, weight));
            }
        }
    }
    return SNELL_OK;
}

/* Adds the four joints of one set to each vertex's blend. */
static snell_status blend_joints(deformer *work, const gltf_pose *pose) {
    for (size_t i = 0; i < work->span.count; i++) {
        double joints[4];
        double weights[4];
        snl_gltf_element(&work->first, work->span.first + i, joints);
        snl_gltf_element(&work->second, work->span.first + i, weights);
        for (int j = 0; j < 4; j++) {
            if (weights[j] != 0 && !(joints[j] >= 0 && joints[j] < (double)pose->joints.count)) {
                return SNL_REFUSE(SNELL_BAD_FILE, "vertex %zu uses joint %g, but its skin has %zu",
                                  work->span.first + i, joints[j], pose->joints.count);
            }
            for (int k = 0; weights[j] != 0 && k < 12; k++) {
                work->blends[i].at[k] += weights[j] * pose->joints.items[(size_t)joints[j]].at[k];
            }
        }
    }
    return SNELL_OK;
}

static void move_vertex(snl_mesh *mesh, size_t vertex, const snl_matrix *matrix) {
    mesh->positions.items[vertex] = matrix_move(matrix, mesh->positions.items[vertex]);
    if (mesh->normals.count) {
        const snl_matrix for_normals = matrix_for_normals(matrix);
        float *normal = mesh->normals.items[vertex].xyz;
        vec3_to_floats(unit_or_zero(matrix_turn(&for_normals, vec3_from_floats(normal))), normal);
    }
    if (mesh->tangents.count) {
        quad *tangent = &mesh->tangents.items[vertex];
        *tangent =
            vec3_narrow(matrix_turn(matrix, rgb_widen(*tangent))) + (quad){0, 0, 0, (*tangent)[3]};
    }
}

static snell_status apply_skin(deformer *work, const json_t *attributes, const gltf_pose *pose) {
    work->blends = calloc(work->span.count, sizeof *work->blends);
    if (!work->blends) {
        return SNL_REFUSE_MEMORY();
    }
    for (unsigned set = 0;; set++) {
        char names[2][24];
        (void)snprintf(names[0], sizeof names[0], "JOINTS_%u", set);
        (void)snprintf(names[1], sizeof names[1], "WEIGHTS_%u", set);
        SNL_REQUIRE(reopen(work, attributes, names[0], 4, &work->first));
        SNL_REQUIRE(reopen(work, attributes, names[1], 4, &work->second));
        if (!work->first.bytes || !work->second.bytes) {
            break;
        }
        SNL_REQUIRE(blend_joints(work, pose));
    }
    for (size_t i = 0; i < work->span.count; i++) {
        /* One that no joint holds stays where it is. */
        if (matrix_determinant(&work->blends[i]) != 0 ||
            vec3_max_norm(matrix_column(&work->blends[i], 3)) > 0) {
            move_vertex(work->mesh, work->span.base + i, &work->blends[i]);
        }
    }
    return SNELL_OK;
}

static snell_status deform(deformer *work, const json_t *primitive, const gltf_pose *pose) {
    const json_t *targets = json_object_get(primitive, "targets");
    for (size_t i = 0; i < json_array_size(targets); i++) {
        const double weight = json_number_value(json_array_get(pose->weights, i));
        SNL_REQUIRE_AT(weight != 0 ? add_target(work, json_array_get(targets, i), weight)
                                   : SNELL_OK,
                       "targets[%zu]", i);
    }
    return pose->joints.count ? apply_skin(work, json_object_get(primitive, "attributes"), pose)
                              : SNELL_OK;
}

snell_status snl_gltf_deform(gltf_reader *gltf, const json_t *primitive, const gltf_pose *pose,
                             gltf_span span, snl_mesh *mesh) {
    deformer work = {.gltf = gltf, .span = span, .mesh = mesh};
    snell_status status = deform(&work, primitive, pose);
    free(work.first.own);
    free(work.second.own);
    free(work.blends);
    return status;
}
