#include "world/list.h"

#include <stdlib.h>
#include <string.h>

snell_status snl_grow_list(void *items, size_t *capacity, size_t needed, size_t item_size) {
    size_t grown = needed > 2 * *capacity ? needed : 2 * *capacity;
    void *memory = NULL;
    memcpy(&memory, items, sizeof memory);
    memory = grown <= PTRDIFF_MAX / item_size ? realloc(memory, grown * item_size) : NULL;
    if (!memory) {
        return SNL_REFUSE_MEMORY();
    }
    memcpy(items, &memory, sizeof memory);
    *capacity = grown;
    return SNELL_OK;
}
