/* An instance, as the builders and the leaves see it: a box around its part. The matrix is kept by
 * the scene, and a traversal that reaches the box goes on in the part's own structure. */
#include "geometry/shape.h"

/* The box of an empty part is made of NaNs, which are out of range. */
static bool instance_is_good(const double *box) {
    return box[0] <= box[3];
}

static void bound_instance(const double *box, const double anchor[3], double lower[3],
                           double upper[3]) {
    snl_box.bound(box, anchor, lower, upper);
}

const snl_shape_type snl_instance_box = {.name = "instance",
                                         .numbers = 6,
                                         .record_numbers = 6,
                                         .positions = 1 << 0 | 1 << 3,
                                         .is_good = instance_is_good,
                                         .bound = bound_instance};
