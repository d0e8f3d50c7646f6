/* Operations on vectors of doubles that read the same on every instruction set. Include a set's
 * header first. A comparison of doubles gives a vlong of all ones or all zeros in each lane. */
#ifndef SNELL_SIMD_DOUBLES_H
#define SNELL_SIMD_DOUBLES_H

SNL_INLINE vdouble load_doubles(const double *source) {
    vdouble value;
    memcpy(&value, source, sizeof value);
    return value;
}

SNL_INLINE void store_doubles(double *target, vdouble value) {
    memcpy(target, &value, sizeof value);
}

SNL_INLINE vdouble choose_double(vlong mask, vdouble yes, vdouble no) {
    return (vdouble)((mask & (vlong)yes) | (~mask & (vlong)no));
}

SNL_INLINE vdouble largest_size(const vdouble a[3]) {
    return greater_double(greater_double(vabs_double(a[0]), vabs_double(a[1])), vabs_double(a[2]));
}

/* All ones is a NaN, and keeps its sign as a float. */
SNL_INLINE vmask narrow_mask(vlong low, vlong high) {
    return less_ints((vint)narrow((vdouble)low, (vdouble)high), splat_int(0));
}

SNL_INLINE vlong widen_mask(vmask mask, int half) {
    return widen(half_of(choose(mask, splat(1), splat(0)), half)) > 0;
}

#endif
