/* OBJ, and after the mark its MTL; or after a zero byte, the corners of one polygon. */
#include "fuzz/loading.h"
#include "io/mesh/sweep.h"

enum { MOST_CORNERS = 256 };

/* No input is long enough to reach the sweep as a file, so this calls it. */
static void check_sweep(const uint8_t *data, uint32_t count) {
    snl_flat_point corners[MOST_CORNERS];
    snl_triple triangles[MOST_CORNERS];
    for (uint32_t i = 0; i < count; i++) {
        corners[i] = (snl_flat_point){data[i] >> 4, data[i] & 15};
    }
    bool done = false;
    EXPECT(snl_sweep_polygon(corners, count, triangles, &done) == SNELL_OK, "no memory");
    double uncovered = 0;
    for (uint32_t i = 0; done && i < count - 2; i++) {
        const uint32_t *at = triangles[i].at;
        const double area = flat_turn(corners[at[0]], corners[at[1]], corners[at[2]]);
        EXPECT(area >= 0, "triangle %u", i);
        uncovered += flat_turn(corners[0], corners[i + 1], corners[i + 2]) - area;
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
