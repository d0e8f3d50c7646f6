#include "io/mesh/assimp/precision.h"

#include "io/text/text.h"

#include <float.h>
#include <stdlib.h>

/* ---- Transforms ---- */

void snl_add_translation(snl_matrix *matrix, vec3 step) {
    matrix_set_column(matrix, 3, matrix_move(matrix, step));
}

void snl_add_scale(snl_matrix *matrix, vec3 factors) {
    const snl_matrix scale = {{[0] = factors.x, [5] = factors.y, [10] = factors.z}};
    *matrix = matrix_product(matrix, &scale);
}

/* Rodrigues's formula. */
void snl_add_rotation(snl_matrix *matrix, vec3 axis, double degrees) {
    axis = unit_or_zero(axis);
    if (vec3_length(axis) == 0) {
        return;
    }
    const snl_turn turn = isfinite(degrees) ? snl_turn_by_degrees(degrees) : (snl_turn){NAN, NAN};
    snl_matrix rotation = matrix_from_doubles(NULL);
    for (size_t i = 0; i < 3; i++) {
        const vec3 unit = matrix_column(&rotation, i);
        const vec3 along = vec3_scale(axis, vec3_dot(axis, unit));
        const vec3 column = vec3_along(along, vec3_sub(unit, along), turn.cosine);
        matrix_set_column(&rotation, i, vec3_along(column, vec3_cross(axis, unit), turn.sine));
    }
    *matrix = matrix_product(matrix, &rotation);
}

/* ---- The errors of the coordinates ---- */

static size_t range_of(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (bits & INT32_MAX) >> 15;
}

static void note_error(snl_roundings *table, double exact, float read) {
    double *worst = &table->worst[range_of(read)];
    *worst = isfinite(read) ? greater(fabs(exact - read), *worst) : 0;
}

void snl_note_coordinate(snl_roundings *table, double exact) {
    if (fabs(exact) <= FLT_MAX) {
        note_error(table, exact, (float)exact);
    }
}

static double take_whole_number(const char **at) {
    double value = 0;
    for (; is_digit(**at); ++*at) {
        value = lesser(10 * value + (**at - '0'), 1e38);
    }
    return value;
}

/* Assimp's floats are not correctly rounded: it rounds the whole part, the first 15 decimals and
 * the power of ten each to a float, and then combines them in floats. This does the same. */
static const char *note_number(snl_roundings *table, const char *at, bool decimal_comma) {
    const double whole = take_whole_number(&at);
    double decimals = 0;
    double divisor = 1;
    double rest = 0;
    at += *at == '.' || (decimal_comma && *at == ',');
    for (double place = 1e-16; is_digit(*at); at++) {
        if (divisor < 1e15) {
            decimals = 10 * decimals + (*at - '0');
            divisor *= 10;
        } else {
            rest += place * (*at - '0');
            place /= 10;
        }
    }
    double exact = whole + decimals / divisor + rest;
    float read = (float)whole + (float)(decimals / divisor);
    if (*at == 'e' || *at == 'E') {
        const double sign = at[1] == '-' ? -1 : 1;
        at += 1 + (at[1] == '-' || at[1] == '+');
        const double exponent = sign * lesser(take_whole_number(&at), 300);
        exact *= pow(10, exponent);
        read *= powf(10, (float)exponent);
    }
    note_error(table, exact, read);
    return at;
}

/* A number and its negative are rounded alike, so signs are passed over. */
const char *snl_note_coordinates(snl_roundings *table, const char *at, char end,
                                 bool decimal_comma) {
    while (*at && *at != end) {
        const bool is_point = *at == '.' || (decimal_comma && *at == ',');
        at = is_digit(at[is_point]) ? note_number(table, at, decimal_comma) : at + 1;
    }
    return at;
}

/* ---- The bound ---- */

/* The largest error along each axis. */
static vec3 bound_errors(const imported_mesh *mesh, const snl_roundings *table) {
    double errors[3] = {0, 0, 0};
    for (size_t i = 0; i < 3 * (size_t)mesh->record->vertices; i++) {
        errors[i % 3] = greater(table->worst[range_of(mesh->positions[i])], errors[i % 3]);
    }
    return vec3_from_doubles(errors);
}

/* The length is convex, so it is greatest at a corner of the box of errors. */
static double bound_move(const snl_matrix *matrix, vec3 errors) {
    double move = 0;
    for (unsigned i = 0; i < 4; i++) {
        const vec3 corner = bounds_corner((snl_world_bounds){vec3_scale(errors, -1), errors}, i);
        move = greater(vec3_length(matrix_turn(matrix, corner)), move);
    }
    return move;
}

/* Of a scene with very many copies only some vertices count, which can only make it smaller. */
static double measure_size(const snl_imported *scene, uint64_t placed_vertices) {
    const size_t stride = 1 + (placed_vertices >> 24);
    snl_world_bounds bounds = bounds_of_nothing();
    for (size_t n = 0; n < scene->nodes.count; n++) {
        const imported_node *node = &scene->nodes.items[n];
        for (size_t m = 0; m < node->record->meshes; m++) {
            const imported_mesh *mesh = &scene->meshes.items[node->meshes[m]];
            for (size_t i = 0; i < mesh->record->vertices; i += stride) {
                const vec3 point =
                    matrix_move(&node->to_scene, vec3_from_floats(mesh->positions + 3 * i));
                if (point_is_finite(point)) {
                    bounds_include(&bounds, point);
                }
            }
        }
    }
    return bounds_are_empty(bounds) ? 0 : vec3_length(bounds_size(bounds));
}

snell_status snl_check_precision(const snl_imported *scene, const snl_roundings *table) {
    vec3 *errors = calloc(scene->meshes.count + 1, sizeof *errors);
    if (!errors) {
        return SNL_REFUSE_MEMORY();
    }
    for (size_t i = 0; i < scene->meshes.count; i++) {
        errors[i] = bound_errors(&scene->meshes.items[i], table);
    }
    double move = 0;
    uint64_t placed_vertices = 0;
    for (size_t n = 0; n < scene->nodes.count; n++) {
        const imported_node *node = &scene->nodes.items[n];
        for (size_t m = 0; m < node->record->meshes; m++) {
            move = greater(bound_move(&node->to_scene, errors[node->meshes[m]]), move);
            placed_vertices += scene->meshes.items[node->meshes[m]].record->vertices;
        }
    }
    free(errors);
    /* The true diagonal is shorter than the measured one by at most 2 sqrt(3) moves. */
    const double size = measure_size(scene, placed_vertices);
    return move <= 1e-5 * (size - 4 * move)
               ? SNELL_OK
               : SNL_REFUSE(SNELL_UNSUPPORTED,
                            "it needs more precision than the 32-bit floats that Assimp reads: "
                            "vertices would move by up to %.2g in a model of size %.3g. Move the "
                            "vertices to the origin, or export the model as OBJ or PLY",
                            move, size);
}
