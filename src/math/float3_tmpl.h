/* Three-component vectors with a vector of floats for each component. */
#ifndef SNELL_MATH_FLOAT3_TMPL_H
#define SNELL_MATH_FLOAT3_TMPL_H

SNL_INLINE vfloat min_of_three(vfloat a, vfloat b, vfloat c) {
    return vmin(vmin(a, b), c);
}

SNL_INLINE vfloat max_of_three(vfloat a, vfloat b, vfloat c) {
    return vmax(vmax(a, b), c);
}

SNL_INLINE vfloat max_norm(const vfloat point[3]) {
    return max_of_three(vabs(point[0]), vabs(point[1]), vabs(point[2]));
}

SNL_INLINE vfloat sum_of_sizes(const vfloat values[3]) {
    return vabs(values[0]) + vabs(values[1]) + vabs(values[2]);
}

SNL_INLINE vfloat dot_product(const vfloat a[3], const vfloat b[3]) {
    return multiply_add(a[0], b[0], multiply_add(a[1], b[1], a[2] * b[2]));
}

#endif
