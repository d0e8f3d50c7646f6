/* PLY and STL. */
#include "fuzz/loading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    load_and_check(size && data[0] == 'p' ? "a.ply" : "a.stl", NULL, data, size);
    return 0;
}
