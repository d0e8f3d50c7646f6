/* Comparisons for qsort. */
#ifndef SNELL_BASE_ORDER_H
#define SNELL_BASE_ORDER_H

#include <stdint.h>
#include <string.h>

/* For doubles that are not NaN. */
static inline int snl_compare_doubles(const void *first, const void *second) {
    const double a = *(const double *)first;
    const double b = *(const double *)second;
    return (a > b) - (a < b);
}

/* For pointers, so that equal ones come together. */
static inline int snl_compare_addresses(const void *first, const void *second) {
    uintptr_t a;
    uintptr_t b;
    memcpy(&a, first, sizeof a);
    memcpy(&b, second, sizeof b);
    return (a > b) - (a < b);
}

#endif
