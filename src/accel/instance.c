#include "accel/instance.h"

#include "shape/exact.h"

/* Past this, the products of a moved ray could leave a double's range. */
#define LARGEST_INVERSE 1e60
/* A ray that strays more than this has lost its direction. */
#define LARGEST_ERROR 0x1p-4
/* Rotations that came as floats are orthogonal only to about this. */
#define EVEN_TOLERANCE 1e-6

/* Each entry is the quotient of two exact determinants, so it is within 2^-49 of the true one. */
static bool invert(const double columns[3][3], double inverse[3][3]) {
    static const double axes[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    snl_exact_vector exact[3];
    for (int i = 0; i < 3; i++) {
        snl_exact_vector_of(columns[i], &exact[i]);
    }
    const snl_estimate determinant = snl_exact_determinant(&exact[0], &exact[1], &exact[2]);
    bool in_range = determinant.fraction != 0;
    for (int column = 0; column < 3 && in_range; column++) {
        snl_exact_vector axis;
        snl_exact_vector_of(axes[column], &axis);
        for (int row = 0; row < 3; row++) {
            inverse[column][row] = snl_divide_estimates(
                snl_exact_determinant(&axis, &exact[(row + 1) % 3], &exact[(row + 2) % 3]),
                determinant);
            in_range &= fabs(inverse[column][row]) <= LARGEST_INVERSE;
        }
    }
    return in_range;
}

static void sum_rows(const double columns[3][3], const double weights[3], double sums[3]) {
    for (int row = 0; row < 3; row++) {
        sums[row] = fabs(columns[0][row]) * weights[0] + fabs(columns[1][row]) * weights[1] +
                    fabs(columns[2][row]) * weights[2];
    }
}

/* How much a ray's errors in the part can grow on the way back. Triangles are exact, so each axis
 * there has only its own; the formula of a solid mixes the largest into all. */
static double condition_of(const snl_instance *instance) {
    double errors[3];
    double grown[3];
    sum_rows(instance->inverse, (const double[3]){1, 1, 1}, errors);
    if (instance->part->contents.solids) {
        errors[0] = errors[1] = errors[2] = vec3_max_norm(vec3_from_doubles(errors));
    }
    sum_rows(instance->matrix, errors, grown);
    return vec3_max_norm(vec3_from_doubles(grown));
}

/* With the inverse's rows made unit vectors, Gershgorin's circles bound how much they can lengthen
 * a step. Without shear that is not at all. */
static void weigh_axes(snl_instance *instance) {
    vec3 rows[3];
    double lengths[3];
    for (int row = 0; row < 3; row++) {
        rows[row] =
            (vec3){instance->inverse[0][row], instance->inverse[1][row], instance->inverse[2][row]};
        lengths[row] = safe_length(rows[row]);
        rows[row] = unit_vector(rows[row]);
    }
    double shear = 0;
    double spread = 0;
    for (int row = 0; row < 3; row++) {
        shear = greater(shear, fabs(vec3_dot(rows[row], rows[(row + 1) % 3])) +
                                   fabs(vec3_dot(rows[row], rows[(row + 2) % 3])));
        spread = greater(spread, fabs(lengths[row] / lengths[0] - 1));
    }
    instance->is_even = shear + spread <= EVEN_TOLERANCE;
    for (int row = 0; row < 3; row++) {
        const double weight = (1 - instance->error) / (lengths[row] * sqrt(1 + shear));
        instance->weights[row] = round_outward(lesser(weight, 0x1p60), -INFINITY);
    }
}

bool snl_place_instance(const snell_scene *part, const double matrix[12], snl_instance *instance) {
    *instance = (snl_instance){.part = part, .mask = UINT32_MAX};
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            instance->matrix[column][row] = matrix[4 * row + column];
        }
        instance->translation[row] = matrix[4 * row + 3];
    }
    if (!invert((const double(*)[3])instance->matrix, instance->inverse)) {
        return false;
    }
    instance->error = (part->contents.solids ? 0x1p-44 : 0x1p-48) * condition_of(instance);
    weigh_axes(instance);
    if (part->items > 0) {
        double sizes[3];
        double sums[3];
        for (int axis = 0; axis < 3; axis++) {
            sizes[axis] =
                greater(fabs(part->contents.lower[axis]), fabs(part->contents.upper[axis]));
        }
        sum_rows((const double(*)[3])instance->matrix, sizes, sums);
        instance->size = vec3_max_norm(vec3_from_doubles(sums)) +
                         vec3_max_norm(vec3_from_doubles(instance->translation));
    }
    return instance->error <= LARGEST_ERROR;
}

void snl_bound_instance(const snl_instance *instance, const double anchor[3], bool padded,
                        double lower[3], double upper[3]) {
    const snl_contents *part = &instance->part->contents;
    for (int row = 0; row < 3; row++) {
        lower[row] = upper[row] = instance->translation[row] - anchor[row];
        for (int column = 0; column < 3; column++) {
            const double ends[2] = {instance->matrix[column][row] * part->lower[column],
                                    instance->matrix[column][row] * part->upper[column]};
            lower[row] += lesser(ends[0], ends[1]);
            upper[row] += greater(ends[0], ends[1]);
        }
    }
    const double size = instance->size + vec3_max_norm(vec3_from_doubles(anchor));
    for (int row = 0; row < 3 && padded; row++) {
        lower[row] -= 4 * instance->error * size;
        upper[row] += 4 * instance->error * size;
    }
}
