/* GLB; or glTF, and after the mark its buffer. */
#include "fuzz/loading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    load_and_check("a.gltf", ".bin", data, size);
    return 0;
}
