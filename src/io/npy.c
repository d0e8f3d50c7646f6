/* The header of NumPy's .npy: a magic word, a version, a length, and a Python dictionary. */
#include "io/bytes.h"
#include "world/world.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { SHORT_PREFIX = 10, LONG_PREFIX = 12, ALIGNMENT = 64 };
enum { MOST_AXES = 64, MOST_DIGITS = 20, MOST_TYPE = 1 << 30 };

snell_status snell_output_write_npy_header(snell_output *output, const char *type,
                                           const uint64_t *shape, size_t axes) {
    if (!output || !type || !shape) {
        return SNL_REFUSE_NULL();
    }
    if (axes < 1 || axes > MOST_AXES || strlen(type) > MOST_TYPE) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "an array needs 1 to %d axes, and a type under 1 GiB",
                          MOST_AXES);
    }
    const size_t longest = LONG_PREFIX + strlen(type) + axes * (MOST_DIGITS + 2) +
                           sizeof "{'descr': , 'fortran_order': False, 'shape': (), }";
    const size_t size = (longest / ALIGNMENT + 1) * ALIGNMENT;
    char *header = malloc(size);
    if (!header) {
        return SNL_REFUSE_MEMORY();
    }
    /* Version 1 has two bytes for the length of the rest, and version 2 has four. */
    const bool is_long = size > UINT16_MAX;
    char *end = header + (is_long ? LONG_PREFIX : SHORT_PREFIX);
    memcpy(header, (const char[]){'\x93', 'N', 'U', 'M', 'P', 'Y', is_long ? 2 : 1, 0}, 8);
    store_32(header + 8, (uint32_t)(header + size - end), false);
    end += sprintf(end, "{'descr': %s, 'fortran_order': False, 'shape': (", type);
    for (size_t i = 0; i < axes; i++) {
        end += sprintf(end, "%s%" PRIu64, i ? ", " : "", shape[i]);
    }
    end += sprintf(end, "%s), }", axes == 1 ? "," : "");
    memset(end, ' ', (size_t)(header + size - end));
    header[size - 1] = '\n';
    const snell_status status = snell_output_write(output, header, size);
    free(header);
    return status;
}
