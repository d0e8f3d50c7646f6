/* The files that a world was made from. */
#include "world/world.h"

snell_status snl_add_input(snell_world *world, const char *path, const char **kept) {
    snl_table_entry *entry = NULL;
    SNL_REQUIRE(snl_table_add(&world->inputs, path, strlen(path), 0, &entry));
    if (kept) {
        *kept = entry->key;
    }
    return SNELL_OK;
}

const char *snell_world_input(const snell_world *world, size_t index) {
    return world && index < world->inputs.entries.count ? world->inputs.entries.items[index]->key
                                                        : NULL;
}
