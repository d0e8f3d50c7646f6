/* A pass over a JPEG's markers (ITU T.81, annex B), for two faults that stb does not check. */
#include "io/bytes.h"
#include "io/decoder/child/child.h"

enum {
    HUFFMAN_TABLES = 0xc4,
    FIRST_RESTART = 0xd0,
    START_OF_IMAGE = 0xd8,
    END_OF_IMAGE,
    START_OF_SCAN
};

/* Each scan of a few bytes makes a pass over the whole picture. Encoders write about ten. */
enum { MOST_SCANS = 100 };

/* stb 2.27 overruns its arrays on a table of over 256 codes. A table is one byte, the number of
 * codes of each of 16 lengths, and a byte for each code. */
static snell_status check_tables(const char *file, size_t size, size_t at, size_t end) {
    while (at < end) {
        size_t codes = 0;
        for (size_t i = at + 1; i <= at + 16 && i < size; i++) {
            codes += (uint8_t)file[i];
        }
        if (codes > 256) {
            return SNL_REFUSE(SNELL_BAD_FILE,
                              "byte %zu: the picture is damaged: a Huffman table has %zu codes", at,
                              codes);
        }
        at += 17 + codes;
    }
    return SNELL_OK;
}

snell_status snl_check_jpeg_markers(const char *file, size_t size) {
    const uint8_t *bytes = (const uint8_t *)file;
    size_t scans = 0;
    for (size_t at = 0; at + 4 <= size;) {
        const uint8_t marker = bytes[at] == 0xff ? bytes[at + 1] : 0;
        if (marker == END_OF_IMAGE) {
            break;
        }
        if (!marker || marker == 0xff || (marker >= FIRST_RESTART && marker <= START_OF_IMAGE)) {
            at++;
            continue;
        }
        const size_t end = at + 2 + load_16(file + at + 2, true);
        SNL_REQUIRE(marker == HUFFMAN_TABLES ? check_tables(file, size, at + 4, end) : SNELL_OK);
        scans += marker == START_OF_SCAN;
        at = end;
    }
    return scans <= MOST_SCANS
               ? SNELL_OK
               : SNL_REFUSE(SNELL_OVER_LIMIT, "a JPEG may have at most %d scans", MOST_SCANS);
}
