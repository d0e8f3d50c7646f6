/* The first step of every build: a box for each primitive that is not dropped. */
#ifndef SNELL_ACCEL_ITEMS_H
#define SNELL_ACCEL_ITEMS_H

#include "accel/scene.h"

/* A box whose spare lanes hold the primitive's id and kind. With the lower corner negated, one
 * maximum of eight lanes unites two boxes. */
typedef struct snl_item {
    quad negated_lower, upper;
} snl_item;

SNL_INLINE uint32_t item_id(const snl_item *item) {
    return (uint32_t)((int_quad)item->negated_lower)[3];
}

SNL_INLINE snl_shape_kind item_kind(const snl_item *item) {
    return (snl_shape_kind)item->upper[3];
}

/* As center_of. */
SNL_INLINE quad item_center(const snl_item *item) {
    return item->upper - item->negated_lower;
}

SNL_INLINE snl_item make_item(snl_bounds box, uint32_t id, snl_shape_kind kind) {
    const int_quad xyz = {-1, -1, -1, 0};
    return (snl_item){quad_select(xyz, -box.lower, (quad)(int_quad){0, 0, 0, (int32_t)id}),
                      quad_select(xyz, box.upper, quad_splat((float)kind))};
}

typedef struct snl_item_summary {
    size_t count;
    snl_bounds bounds, centers;
} snl_item_summary;

SNL_INLINE snl_bounds item_bounds(const snl_item *item) {
    return (snl_bounds){-item->negated_lower, item->upper};
}

/* False if the primitive is dropped. */
bool snl_bound_primitive(const snl_source *source, uint32_t id, snl_bounds *box);

/* `items` has room for every id. Their order is not that of their ids, but is the same for any
 * number of workers. It begins the stage of progress that sorts them, with a unit for each. */
bool snl_make_items(const snl_job *build, snl_item *items, snl_item_summary *summary);

/* The same, into memory for the caller to release, and sets the scene's items and bounds. NULL
 * after a failure. */
snl_item *snl_list_items(snell_scene *scene, const snl_job *build);

#endif
