/* Exporters paint the two sides of a sheet by writing each face twice, wound opposite ways. Of two
 * such faces, a ray should see the one whose front it meets, whichever comes first in the file. */
#ifndef SNELL_RENDER_STAGE_BACK_TO_BACK_H
#define SNELL_RENDER_STAGE_BACK_TO_BACK_H

#include "render/stage/stage.h"

/* Fills in the stage's covered_backs from its world and materials. */
snell_status snl_find_covered_backs(snell_stage *stage);

static inline bool has_covered_back(const snell_stage *stage, const snell_hit *hit) {
    const snl_shape_set *set = set_at(stage, hit);
    const bool *covered = stage->covered_backs && set->mesh
                              ? stage->covered_backs[set->mesh - stage->world->meshes.items]
                              : NULL;
    return covered && covered[set_member(set, hit->primitive)];
}

#endif
