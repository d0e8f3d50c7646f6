/* A ray must test every triangle that it meets at its nearest distance, so a mesh that repeats one
 * thousands of times would take hours to render. Only the first copy can ever be hit. */
#ifndef SNELL_RENDER_COPIES_H
#define SNELL_RENDER_COPIES_H

#include "world/mesh.h"

/* Lists the triangles that are worth building, in order, for the caller to free. `vertices` are in
 * threes. If nothing is repeated often, *kept is NULL and *count stays. */
snell_status snl_drop_copies(const float *vertices, const snl_triple *triangles, size_t *count,
                             uint32_t **kept);

#endif
