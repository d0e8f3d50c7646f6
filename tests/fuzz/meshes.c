/* PLY, OFF and STL, told apart by their first letter. */
#include "fuzz/loading.h"

#include <stdbool.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const int first = size ? data[0] : 0;
    const bool is_off = first && strchr("#4CNOSn", first);
    load_and_check(first == 'p' ? "a.ply" : is_off ? "a.off" : "a.stl", NULL, data, size);
    return 0;
}
