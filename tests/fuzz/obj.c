/* OBJ, and after the mark its MTL; or after a zero byte, the corners of one polygon. */
#include "fuzz/loading.h"
#include "io/mesh/polygon.h"

enum { MOST_CORNERS = 256 };

/* Unless a triangle is turned over or has no corners of its own, as where the outline crosses
 * itself, they cover the polygon exactly. */
static void check_sweep(const uint8_t *data, uint32_t count) {
    snl_point2 corners[MOST_CORNERS];
    snl_triple triangles[MOST_CORNERS];
    for (uint32_t i = 0; i < count; i++) {
        corners[i] = (snl_point2){data[i] >> 4, data[i] & 15};
    }
    EXPECT(snl_triangulate(corners, count, triangles) == SNELL_OK, "no memory");
    double uncovered = 0;
    for (uint32_t i = 0; i < count - 2; i++) {
        const uint32_t *at = triangles[i].at;
        EXPECT(at[0] < count && at[1] < count && at[2] < count, "triangle %u", i);
        const double area = orient_2d(corners[at[0]], corners[at[1]], corners[at[2]]);
        if (area < 0 || at[0] == at[1]) {
            return;
        }
        uncovered += orient_2d(corners[0], corners[i + 1], corners[i + 2]) - area;
    }
    EXPECT(uncovered == 0, "%g", uncovered);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > 3 && size <= MOST_CORNERS && !data[0]) {
        check_sweep(data + 1, (uint32_t)size - 1);
    } else {
        load_and_check("a.obj", ".mtl", data, size);
    }
    return 0;
}
