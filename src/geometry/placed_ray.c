#include "geometry/placed_ray.h"

#include "math/double_double_tmpl.h"

/* The inverse's own error and four roundings, relative to the sizes of a row's terms. */
#define MOVE_ERROR 0x1p-48
#define UNDERFLOW_ERROR 0x1p-1000

void snl_exact_inverse_row(const snl_placed_ray *ray, int axis, snl_exact row[3],
                           snl_exact *scale) {
    if (!ray->transform) {
        snl_exact_vector((double[3]){axis == 0, axis == 1, axis == 2}, row);
        snl_exact_from_double(1, scale);
        return;
    }
    snl_exact columns[2][3];
    snl_exact_vector(ray->transform + (size_t)(axis + 1) % 3 * 3, columns[0]);
    snl_exact_vector(ray->transform + (size_t)(axis + 2) % 3 * 3, columns[1]);
    snl_exact_cross(columns[0], columns[1], row);
    snl_exact_vector(ray->transform + (size_t)axis * 3, columns[0]);
    snl_exact_dot(row, columns[0], scale);
    for (int i = 0; i < 3; i++) {
        row[i].sign *= scale->sign;
    }
    scale->sign = 1;
}

/* For a component of the direction whose terms have cancelled or underflowed. */
SNL_OUT_OF_LINE void move_direction_exactly(snl_placed_ray *ray, int axis) {
    snl_exact row[3];
    snl_exact direction[3];
    snl_exact scale;
    snl_exact along;
    snl_exact_inverse_row(ray, axis, row, &scale);
    snl_exact_vector(ray->outer->direction, direction);
    snl_exact_dot(row, direction, &along);
    ray->direction[axis] = snl_estimate_quotient(&along, &scale);
    const double size = fabs(ray->direction[axis]);
    ray->direction_error[axis] = size > 0 && size < UNDERFLOW_ERROR ? INFINITY : MOVE_ERROR * size;
}

void snl_move_placed_ray(snl_placed_ray *ray) {
    const double *direction = ray->outer->direction;
    double offset[3];
    for (int axis = 0; axis < 3; axis++) {
        offset[axis] = ray->outer->origin[axis] - ray->transform[9 + axis];
    }
    real_transform(ray->inverse, offset, ray->origin);
    real_transform(ray->inverse, direction, ray->direction);
    for (int axis = 0; axis < 3; axis++) {
        double terms[2] = {0, 0};
        bool is_zero = true;
        for (int i = 0; i < 3; i++) {
            const double entry = ray->inverse[3 * i + axis];
            terms[0] += fabs(entry * offset[i]);
            terms[1] += fabs(entry * direction[i]);
            is_zero &= entry == 0 || direction[i] == 0;
        }
        ray->origin_error[axis] = MOVE_ERROR * terms[0] + UNDERFLOW_ERROR;
        ray->direction_error[axis] = is_zero ? 0 : MOVE_ERROR * terms[1] + UNDERFLOW_ERROR;
        if (SNL_RARELY(fabs(ray->direction[axis]) < 0x1p28 * ray->direction_error[axis])) {
            move_direction_exactly(ray, axis);
        }
    }
}

/* In an instance, the rounded ray's point is moved out in double-doubles, and the little by which
 * it misses the outer ray's point is moved back in doubles. */
double snl_step_from_ray(const snl_placed_ray *ray, double t, const double point[3], double high[3],
                         double low[3]) {
    const double *transform = ray->transform;
    double_double reached[3];
    double size = vec3_max_norm(vec3_from_doubles(ray->outer->direction)) * fabs(t);
    for (int axis = 0; axis < 3; axis++) {
        const double_double start = exact_difference(ray->outer->origin[axis],
                                                     transform ? transform[9 + axis] : point[axis]);
        reached[axis] = dd_add(start, exact_product(ray->outer->direction[axis], t));
        size = greater(size, fabs(start.high));
    }
    double error = 0x1p-100 * size + UNDERFLOW_ERROR;
    if (transform) {
        double guess[3];
        double rest[3];
        for (int axis = 0; axis < 3; axis++) {
            guess[axis] = ray->origin[axis] + ray->direction[axis] * t;
        }
        for (int axis = 0; axis < 3; axis++) {
            double_double left = reached[axis];
            for (int i = 0; i < 3; i++) {
                left = dd_subtract(left, exact_product(transform[3 * i + axis], guess[i]));
            }
            rest[axis] = left.high + left.low;
        }
        error +=
            0x1p-100 * real_transformed_size(transform, guess) + MOVE_ERROR * real_max_norm(rest);
        error = real_transformed_size(ray->inverse, (double[3]){error, error, error});
        real_transform(ray->inverse, rest, rest);
        for (int axis = 0; axis < 3; axis++) {
            reached[axis] =
                dd_add(exact_difference(guess[axis], point[axis]), (double_double){rest[axis], 0});
            error += 0x1p-100 * fabs(reached[axis].high) + UNDERFLOW_ERROR;
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        const double_double step = exact_sum(-reached[axis].high, -reached[axis].low);
        high[axis] = step.high;
        low[axis] = step.low;
    }
    return error;
}
