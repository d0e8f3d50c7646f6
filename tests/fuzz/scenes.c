/* NFF; or a scene file, and after the mark an OBJ. */
#include "fuzz/loading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    load_and_check(size && data[0] == '{' ? "a.json" : "a.nff", ".obj", data, size);
    return 0;
}
