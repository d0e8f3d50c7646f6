/* The files that a world was made from. */
#include "world/world.h"

#include <jansson.h>

snell_status snl_add_input(snell_world *world, const char *path, const char **kept) {
    const bool is_new = !json_object_get(world->input_set, path);
    if (is_new) {
        SNL_REQUIRE(SNL_RESERVE(world->inputs, 1));
        world->input_set = world->input_set ? world->input_set : json_object();
        if (json_object_set_new_nocheck(world->input_set, path, json_true()) != 0) {
            snl_drop_inputs(world, world->inputs.count);
            return SNL_REFUSE_MEMORY();
        }
    }
    const char *key = json_object_iter_key(json_object_iter_at(world->input_set, path));
    if (is_new) {
        world->inputs.items[world->inputs.count++] = key;
    }
    if (kept) {
        *kept = key;
    }
    return SNELL_OK;
}

void snl_drop_inputs(snell_world *world, size_t count) {
    while (world->inputs.count > count) {
        (void)json_object_del(world->input_set, world->inputs.items[--world->inputs.count]);
    }
    if (!count) {
        json_decref(world->input_set);
        world->input_set = NULL;
    }
}

const char *snell_world_input(const snell_world *world, size_t index) {
    return world && index < world->inputs.count ? world->inputs.items[index] : NULL;
}
