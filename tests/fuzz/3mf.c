/* A ZIP archive; or the text of a root model, and then further parts that each follow a line of "==
 * " and their name. Changes to a packed archive would hardly ever get past its checksums. */
#define _GNU_SOURCE /* NOLINT: for memmem */
#include "format/zip.h"
#include "fuzz/loading.h"

#define PART_MARK "\n== "

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2 || memcmp(data, "PK", 2) == 0) {
        load_and_check("a.3mf", NULL, data, size);
        return 0;
    }
    zip_writer zip = {0};
    char name[64] = "3D/3dmodel.model";
    const uint8_t *end = data + size;
    for (const uint8_t *at = data; at;) {
        const uint8_t *mark = memmem(at, (size_t)(end - at), PART_MARK, strlen(PART_MARK));
        zip_add(&zip, name, at, (size_t)((mark ? mark : end) - at));
        const uint8_t *line = mark ? mark + strlen(PART_MARK) : end;
        at = memchr(line, '\n', (size_t)(end - line));
        if (at) {
            (void)snprintf(name, sizeof name, "%.*s", (int)(at++ - line), (const char *)line);
        }
    }
    const snl_bytes bytes = zip_finish(&zip);
    load_and_check("a.3mf", NULL, (const uint8_t *)bytes.items, bytes.count);
    free(bytes.items);
    return 0;
}
