#ifndef SNELL_QUERY_BUILDER_H
#define SNELL_QUERY_BUILDER_H

#include "scene/instance.h"

struct snell_builder {
    snl_memory memory;
    snl_array geometries; /* of snl_geometry */
    snl_array first_ids;  /* as in snl_id_map */
    snl_array instances;  /* of snl_instance */
};

static inline snl_source source_of(const snell_builder *builder) {
    return (snl_source){{(uint32_t)builder->geometries.count, builder->first_ids.elements},
                        .geometries = builder->geometries.elements};
}

/* One more snell_scene_destroy is then needed to free it. */
static inline void hold_scene(const snell_scene *scene) {
    ((snell_scene *)scene)->holders++;
}

/* SNELL_OVER_LIMIT unless so many more primitives or instances fit. */
snell_status snl_check_room(const snell_builder *builder, size_t more);

#endif
