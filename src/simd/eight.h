/* The operations that read the same wherever a vector has eight lanes. Such a set's header includes
 * this one last. */
#ifndef SNELL_SIMD_EIGHT_H
#define SNELL_SIMD_EIGHT_H

/* The same eight floats in each run. */
SNL_INLINE vfloat load_eight(const float *source) {
    return load(source);
}

/* Each run from its own address. */
SNL_INLINE vfloat load_eights(const float *const sources[RUNS]) {
    return load(sources[0]);
}

/* One value for each run: values[index[0]], then values[index[1]]. */
SNL_INLINE vfloat splat_eights(const float *values, const uint32_t *index) {
    return splat(values[index[0]]);
}

/* Reads a row of eight floats for each lane, as eight vectors. */
SNL_INLINE void load_rows_of_eight(const float *rows, vfloat columns[8]) {
    const float *const source[LANES] = {rows,      rows + 8,  rows + 16, rows + 24,
                                        rows + 32, rows + 40, rows + 48, rows + 56};
    load_columns(source, 0, columns);
    load_columns(source, 4, columns + 4);
}

#endif
