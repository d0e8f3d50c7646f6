/* Every error bound assumes rounding to nearest, gradual underflow and no traps. Each public call
 * that computes brackets its work with these two functions.
 *
 * Compilers do not order arithmetic against a change of mode. Both functions are barriers for
 * memory, so work that loads its inputs after the first and stores its results before the second
 * stays between them. */
#ifndef SNELL_BASE_FLOAT_MODE_H
#define SNELL_BASE_FLOAT_MODE_H

#include <stdint.h>

#if defined(__x86_64__)

typedef uint32_t snl_float_mode;
enum { FLOAT_MODE_STANDARD = 0x1f80, FLOAT_MODE_STICKY_FLAGS = 0x3f };

static inline snl_float_mode float_mode_read(void) {
    snl_float_mode mode;
    __asm__ volatile("stmxcsr %0" : "=m"(mode) : : "memory");
    return mode;
}

static inline void float_mode_write(snl_float_mode mode) {
    __asm__ volatile("ldmxcsr %0" : : "m"(mode) : "memory");
}

#elif defined(__aarch64__)

typedef uint64_t snl_float_mode;
enum { FLOAT_MODE_STANDARD = 0, FLOAT_MODE_STICKY_FLAGS = 0 };

static inline snl_float_mode float_mode_read(void) {
    snl_float_mode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode) : : "memory");
    return mode;
}

static inline void float_mode_write(snl_float_mode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

#else

#include <fenv.h>
#include <float.h>

#if FLT_EVAL_METHOD != 0
#error "Snell's exact arithmetic needs every operation rounded to its own type"
#endif

/* Standard C reaches only the rounding direction. */
typedef int snl_float_mode;
enum { FLOAT_MODE_STANDARD = FE_TONEAREST, FLOAT_MODE_STICKY_FLAGS = 0 };

static inline snl_float_mode float_mode_read(void) {
    return fegetround();
}

static inline void float_mode_write(snl_float_mode mode) {
    (void)fesetround(mode);
}

#endif

static inline int float_mode_is_standard(snl_float_mode mode) {
    return (mode & ~(snl_float_mode)FLOAT_MODE_STICKY_FLAGS) == FLOAT_MODE_STANDARD;
}

/* Returns the caller's mode. Writing the register is slow, so the usual case skips it. */
static inline snl_float_mode snl_enter_standard_floats(void) {
    snl_float_mode callers = float_mode_read();
    if (!float_mode_is_standard(callers)) {
        float_mode_write(FLOAT_MODE_STANDARD);
    }
    return callers;
}

static inline void snl_leave_standard_floats(snl_float_mode callers) {
    if (!float_mode_is_standard(callers)) {
        float_mode_write(callers);
    }
}

#endif
