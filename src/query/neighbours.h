/* An order in which neighbouring points, or directions, lie together. */
#ifndef SNELL_QUERY_NEIGHBOURS_H
#define SNELL_QUERY_NEIGHBOURS_H

#include <snell/snell.h>

typedef struct snl_sorted_place {
    uint64_t code;
    size_t place;
} snl_sorted_place;

/* Morton order, within the points' bounds or among unit vectors. `order` has room for twice as
 * many, and the first half gets the result. */
void snl_sort_vectors(const double *vectors, size_t count, bool are_directions,
                      snl_sorted_place *order);

#endif
