/* Gives each file to a fuzz target, whole and then cut short at a few places. */
#include "fuzz/fuzz.h"

#include <string.h>

enum { MOST_BYTES = 1 << 20, CUTS = 4 };

int main(int count, char **paths) {
    static uint8_t bytes[MOST_BYTES];
    EXPECT(count > 1, "usage: %s FILE...", paths[0]);
    for (int i = 1; i < count; i++) {
        FILE *stream = fopen(paths[i], "rb");
        EXPECT(stream, "cannot read %s", paths[i]);
        const size_t size = fread(bytes, 1, sizeof bytes, stream);
        (void)fclose(stream);
        puts(paths[i]);
        for (size_t cut = CUTS; cut > 0; cut--) {
            const size_t kept = size * cut / CUTS;
            uint8_t *copy = malloc(kept ? kept : 1); /* so that a sanitizer sees its end */
            EXPECT(copy, "no memory");
            (void)LLVMFuzzerTestOneInput(memcpy(copy, bytes, kept), kept);
            free(copy);
        }
    }
    return 0;
}
