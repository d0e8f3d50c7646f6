/* Growing arrays. All zero is an empty one, and free(list.items) ends it. */
#ifndef SNELL_WORLD_LIST_H
#define SNELL_WORLD_LIST_H

#include "world/failure.h"

#include <string.h>

#define SNL_LIST(type)                                                                             \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type */                              \
        size_t count, capacity;                                                                    \
    }

/* `items` is the address of the list's pointer. On failure the list stays as it was. */
snell_status snl_grow_list(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Makes room for `extra` more items. */
#define SNL_RESERVE(list, extra)                                                                   \
    ((list).capacity - (list).count >= (extra)                                                     \
         ? SNELL_OK                                                                                \
         : snl_grow_list(&(list).items, &(list).capacity, (list).count + (extra),                  \
                         sizeof *(list).items))

#define SNL_APPEND(list, ...)                                                                      \
    (SNL_RESERVE(list, 1) == SNELL_OK ? ((list).items[(list).count++] = (__VA_ARGS__), SNELL_OK)   \
                                      : SNELL_OUT_OF_MEMORY)

/* Appends `extra` items from an array of the same type. */
#define SNL_EXTEND(list, source, extra)                                                            \
    (!(extra) ? SNELL_OK                                                                           \
     : SNL_RESERVE(list, extra) == SNELL_OK                                                        \
         ? (memcpy((list).items + (list).count, source, (extra) * sizeof *(list).items),           \
            (list).count += (extra), SNELL_OK)                                                     \
         : SNELL_OUT_OF_MEMORY)

#endif
