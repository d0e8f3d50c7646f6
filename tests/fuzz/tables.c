/* The CSV and NPY that `snell cast` reads. */
#include "../../cli/cast/cast.h"
#include "fuzz/memory_files.h"

enum { ROOM = 7, LAYOUTS = 5 };

static void read_all(const layout *wanted, size_t size) {
    const double defaults[MAX_WANTED] = {0};
    double values[ROOM * MAX_WANTED];
    uint64_t numbers[ROOM];
    uint64_t least = 0;
    table rows;
    int status = open_table("offered.csv", wanted, &rows);
    for (size_t count = ROOM; status == EXIT_DONE && count == ROOM;) {
        status = read_rows(&rows, defaults, ROOM, values, numbers, &count);
        for (size_t i = 0; i < count; i++) {
            EXPECT(numbers[i] >= least && numbers[i] <= size, "row %zu", (size_t)numbers[i]);
            least = numbers[i] + 1;
        }
    }
    close_table(&rows);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const layout *layouts[LAYOUTS] = {&ray_layout, &point_layout, &sensor_layout, &site_layout,
                                      &direction_layout};
    offer_file(0, ".csv", data, size);
#ifdef SNELL_FUZZING
    read_all(layouts[size % LAYOUTS], size);
#else
    for (size_t i = 0; i < LAYOUTS; i++) {
        read_all(layouts[i], size);
    }
#endif
    return 0;
}
