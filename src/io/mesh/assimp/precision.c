/* Intervals are kept as a middle and a radius. So errors that are known to cancel do, as when a
 * child's translation undoes its parent's. */
#include "io/mesh/assimp/precision.h"

#include <stdlib.h>

static const double TOLERANCE = 1e-5;
static const double HALF_ULP = 0x1p-24; /* of a float, relative to its size */

typedef struct mesh_error {
    snl_bounds bounds; /* of the finite vertices */
    snl_bounds errors; /* of their coordinates */
} mesh_error;

/* Holds the exact matrix. */
typedef struct matrix_range {
    snl_matrix middle, radius;
} matrix_range;

typedef struct estimate {
    const snl_imported *scene;
    snl_roundings table;
    mesh_error *meshes;
    matrix_range *nodes;
    double size, move; /* of the model, and of the vertex that moved most */
} estimate;

static snl_number_role role_in_matrix(int entry) {
    return entry % 4 == 3 ? SNL_TRANSLATION : SNL_FACTOR;
}

static snell_status list_floats(estimate *work, bool with_coordinates) {
    const snl_imported *scene = work->scene;
    for (size_t i = 0; i < scene->nodes.count; i++) {
        for (int entry = 0; entry < 12; entry++) {
            SNL_REQUIRE(snl_list_float(&work->table, role_in_matrix(entry),
                                       scene->nodes.items[i].record->matrix[entry]));
        }
    }
    for (size_t i = 0; with_coordinates && i < scene->meshes.count; i++) {
        const imported_mesh *mesh = &scene->meshes.items[i];
        for (size_t j = 0; j < 3 * (size_t)mesh->record->vertices; j++) {
            SNL_REQUIRE(snl_list_float(&work->table, SNL_COORDINATE, mesh->positions[j]));
        }
    }
    return snl_sort_roundings(&work->table);
}

/* `unknown` is the error that is assumed where no number in the file gives this float. */
static snl_error_range error_of(const estimate *work, snl_number_role role, float value,
                                double unknown) {
    const snl_error_range found = snl_find_error(&work->table, role, value);
    return found.lower <= found.upper ? found : (snl_error_range){-unknown, unknown};
}

static mesh_error measure_mesh(const estimate *work, const imported_mesh *mesh) {
    mesh_error result = {bounds_of_nothing(), bounds_of_nothing()};
    for (size_t i = 0; i < mesh->record->vertices; i++) {
        const float *point = mesh->positions + 3 * i;
        if (!point_is_finite(vec3_from_floats(point))) {
            continue;
        }
        snl_error_range errors[3];
        for (int axis = 0; axis < 3; axis++) {
            /* Assimp rounds up to four times as it reads a number. */
            errors[axis] =
                error_of(work, SNL_COORDINATE, point[axis], 4 * HALF_ULP * fabsf(point[axis]));
        }
        bounds_include(&result.bounds, vec3_from_floats(point));
        bounds_include(&result.errors, (vec3){errors[0].lower, errors[1].lower, errors[2].lower});
        bounds_include(&result.errors, (vec3){errors[0].upper, errors[1].upper, errors[2].upper});
    }
    return result;
}

/* The usual error of an entry that Assimp has computed. A sine or cosine has that of its angle and
 * its own. One that is tiny belongs to a right angle, and has only the first. */
static double computed_error(const snl_matrix *matrix, int entry) {
    const double size = fabs(matrix->at[entry]);
    if (role_in_matrix(entry) == SNL_TRANSLATION) {
        return 2 * HALF_ULP * size;
    }
    const double rounding = HALF_ULP * vec3_length(matrix_column(matrix, entry % 4));
    return size == 1 ? 0 : size < 16 * rounding ? lesser(size, rounding) : 2 * rounding;
}

static snl_matrix magnitudes(snl_matrix matrix) {
    for (int i = 0; i < 12; i++) {
        matrix.at[i] = fabs(matrix.at[i]);
    }
    return matrix;
}

static matrix_range measure_node(const estimate *work, const assimp_node *node,
                                 const matrix_range *parent) {
    const snl_matrix read = imported_matrix(node);
    matrix_range own;
    for (int i = 0; i < 12; i++) {
        const snl_error_range error =
            error_of(work, role_in_matrix(i), node->matrix[i], computed_error(&read, i));
        own.middle.at[i] = read.at[i] + (error.lower + error.upper) / 2;
        own.radius.at[i] = (error.upper - error.lower) / 2;
    }
    if (!parent) {
        return own;
    }
    snl_matrix parent_size = magnitudes(parent->middle);
    matrix_set_column(&parent_size, 3, (vec3){0, 0, 0});
    const snl_matrix own_size = magnitudes(own.middle);
    const snl_matrix inherited = matrix_product(&parent->radius, &own_size);
    matrix_range whole = {matrix_product(&parent->middle, &own.middle),
                          matrix_product(&parent_size, &own.radius)};
    for (int i = 0; i < 12; i++) {
        whole.radius.at[i] += inherited.at[i];
    }
    return whole;
}

static vec3 vec3_magnitudes(vec3 a) {
    return (vec3){fabs(a.x), fabs(a.y), fabs(a.z)};
}

/* The move is convex in the vertex, so it is greatest at a corner of the mesh's bounds. */
static void place_mesh(estimate *work, const mesh_error *mesh, size_t node, snl_bounds *bounds) {
    const matrix_range *exact = &work->nodes[node];
    const snl_matrix size = magnitudes(exact->middle);
    const vec3 spread = matrix_turn(&size, vec3_scale(bounds_size(mesh->errors), 0.5));
    for (unsigned i = 0; !bounds_are_empty(mesh->bounds) && i < 8; i++) {
        const vec3 corner = bounds_corner(mesh->bounds, i);
        const vec3 placed = matrix_move(&work->scene->nodes.items[node].to_scene, corner);
        const vec3 middle =
            matrix_move(&exact->middle, vec3_add(corner, bounds_center(mesh->errors)));
        const vec3 radius = vec3_add(spread, matrix_move(&exact->radius, vec3_magnitudes(corner)));
        const double move =
            vec3_length(vec3_add(vec3_magnitudes(vec3_sub(middle, placed)), radius));
        if (point_is_finite(placed)) {
            bounds_include(bounds, placed);
            work->move = greater(move, work->move);
        }
    }
}

static snell_status measure(estimate *work, const snl_file *file, snl_number_search *search,
                            bool with_coordinates) {
    const snl_imported *scene = work->scene;
    snl_free_roundings(&work->table);
    SNL_REQUIRE(list_floats(work, with_coordinates));
    SNL_REQUIRE(search(file, &work->table));
    for (size_t i = 0; i < scene->meshes.count; i++) {
        work->meshes[i] = measure_mesh(work, &scene->meshes.items[i]);
    }
    snl_bounds bounds = bounds_of_nothing();
    work->move = 0;
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const imported_node *node = &scene->nodes.items[i];
        work->nodes[i] =
            measure_node(work, node->record, i ? &work->nodes[node->record->parent] : NULL);
        for (size_t j = 0; j < node->record->meshes; j++) {
            place_mesh(work, &work->meshes[node->meshes[j]], i, &bounds);
        }
    }
    work->size = bounds_are_empty(bounds) ? 0 : vec3_length(bounds_size(bounds));
    return SNELL_OK;
}

static snell_status check(estimate *work, const snl_file *file, snl_number_search *search) {
    /* Most models pass even with the worst error in each coordinate, which saves reading those. */
    for (int with_coordinates = 0; with_coordinates < 2; with_coordinates++) {
        SNL_REQUIRE(measure(work, file, search, with_coordinates));
        if (work->move <= TOLERANCE * work->size) {
            return SNELL_OK;
        }
    }
    return SNL_REFUSE(SNELL_UNSUPPORTED,
                      "it needs more precision than the 32-bit floats that Assimp reads: vertices "
                      "would move by up to %.2g in a model of size %.3g. Move the model to the "
                      "origin, or export it as OBJ or PLY",
                      work->move, work->size);
}

snell_status snl_check_precision(const snl_imported *scene, const snl_file *file,
                                 snl_number_search *search) {
    estimate work = {scene, .meshes = calloc(scene->meshes.count + 1, sizeof *work.meshes),
                     .nodes = calloc(scene->nodes.count + 1, sizeof *work.nodes)};
    const snell_status status =
        work.meshes && work.nodes ? check(&work, file, search) : SNL_REFUSE_MEMORY();
    snl_free_roundings(&work.table);
    free(work.meshes);
    free(work.nodes);
    return status;
}
