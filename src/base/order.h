/* Sorting, and comparisons for qsort. */
#ifndef SNELL_BASE_ORDER_H
#define SNELL_BASE_ORDER_H

#include <stdint.h>
#include <stdlib.h>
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

/* qsort for lists that are mostly short, for which an insertion sort is several times quicker. An
 * element has at most 32 bytes. */
static inline __attribute__((always_inline)) void
snl_sort_short(void *elements, size_t count, size_t size,
               int (*compare)(const void *, const void *)) {
    if (count > 32) {
        qsort(elements, count, size, compare);
        return;
    }
    char *const first = elements;
    for (size_t i = 1; i < count; i++) {
        _Alignas(double) char moving[32];
        char *place = first + i * size;
        memcpy(moving, place, size);
        for (; place > first && compare(moving, place - size) < 0; place -= size) {
            memcpy(place, place - size, size);
        }
        memcpy(place, moving, size);
    }
}

#endif
