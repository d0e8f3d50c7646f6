/* Finds the vertices and the nodes' translations and scales in an FBX file, text or binary. */
#include "io/bytes.h"
#include "io/mesh/assimp/rounding.h"

#define ZLIB_CONST
#include <float.h>
#include <math.h>
#include <zlib.h>

/* False if the property of this name does not move a node. */
static bool find_role(const char *name, size_t length, snl_number_role *role) {
    static const struct {
        const char *name;
        snl_number_role role;
    } properties[] = {
        {"Lcl Translation", SNL_TRANSLATION}, {"GeometricTranslation", SNL_TRANSLATION},
        {"RotationOffset", SNL_TRANSLATION},  {"RotationPivot", SNL_TRANSLATION},
        {"ScalingOffset", SNL_TRANSLATION},   {"ScalingPivot", SNL_TRANSLATION},
        {"Lcl Scaling", SNL_FACTOR},          {"GeometricScaling", SNL_FACTOR}};
    for (size_t i = 0; i < sizeof properties / sizeof *properties; i++) {
        if (strlen(properties[i].name) == length && memcmp(name, properties[i].name, length) == 0) {
            *role = properties[i].role;
            return true;
        }
    }
    return false;
}

/* ---- Text ---- */

static const char *note_text(const char *at, snl_number_role role, snl_roundings *table) {
    for (snl_stored_number number; snl_take_stored_number(&at, false, &number);) {
        snl_note_number(table, role, number);
    }
    return at;
}

/* As in: P: "Lcl Translation", "Lcl Translation", "", "A",1,2,3 */
static void note_text_property(const char *at, snl_roundings *table) {
    snl_number_role role;
    at += strspn(at, " \t\"");
    if (find_role(at, strcspn(at, "\"\r\n"), &role)) {
        const char *numbers = at + strcspn(at, "\r\n");
        while (numbers > at && numbers[-1] != '"') {
            numbers--;
        }
        note_text(numbers, role, table);
    }
}

static void search_text(const char *at, snl_roundings *table) {
    while (*(at += strspn(at, " \t\r\n"))) {
        if (strncmp(at, "P:", 2) == 0) {
            note_text_property(at + 2, table);
        } else if (table->has_coordinates && strncmp(at, "Vertices:", 9) == 0) {
            /* As in: Vertices: *3 { a: 1,2,3 } */
            at += 9 + strcspn(at + 9, ":");
            at = note_text(at + (*at == ':'), SNL_COORDINATE, table);
        }
        at += strcspn(at, "\r\n");
    }
}

/* ---- Binary ---- */

static void note_binary(double exact, snl_number_role role, snl_roundings *table) {
    if (fabs(exact) <= FLT_MAX) {
        snl_note_number(table, role, (snl_stored_number){exact, (float)exact});
    }
}

static void note_coordinates(const char *bytes, size_t size, bool doubles, snl_roundings *table) {
    const size_t width = doubles ? sizeof(double) : sizeof(float);
    for (size_t i = 0; i + width <= size; i += width) {
        note_binary(doubles ? load_double(bytes + i, false) : load_float(bytes + i, false),
                    SNL_COORDINATE, table);
    }
}

/* An array is its type, its count, whether it is deflated, and its size, before its data. */
static snell_status note_array(const char *at, size_t size, snl_roundings *table) {
    enum { HEADER = 13 };
    if (size < HEADER || (*at != 'd' && *at != 'f') || load_32(at + 9, false) > size - HEADER) {
        return SNELL_OK;
    }
    if (!load_32(at + 5, false)) {
        note_coordinates(at + HEADER, load_32(at + 9, false), *at == 'd', table);
        return SNELL_OK;
    }
    z_stream stream = {.next_in = (const Bytef *)at + HEADER, .avail_in = load_32(at + 9, false)};
    int result = inflateInit(&stream);
    while (result == Z_OK) {
        char block[1 << 12];
        stream.next_out = (Bytef *)block;
        stream.avail_out = sizeof block;
        result = inflate(&stream, Z_NO_FLUSH);
        note_coordinates(block, sizeof block - stream.avail_out, *at == 'd', table);
    }
    inflateEnd(&stream);
    return result == Z_MEM_ERROR ? SNL_REFUSE_MEMORY() : SNELL_OK;
}

/* Its values are four strings, of which the first is its name, and then three numbers. Each value
 * begins with a letter for its type, and a string goes on with its length. */
static void note_binary_property(const char *at, size_t size, snl_roundings *table) {
    enum { STRING_HEADER = 5 };
    snl_number_role role = SNL_TRANSLATION;
    for (size_t done = 0; size - done >= STRING_HEADER;) {
        const char *value = at + done;
        const size_t length = *value == 'S'   ? STRING_HEADER + (size_t)load_32(value + 1, false)
                              : *value == 'D' ? 1 + sizeof(double)
                                              : 1 + sizeof(float);
        if (length > size - done ||
            (!done && !find_role(value + STRING_HEADER, length - STRING_HEADER, &role))) {
            return;
        }
        if (*value == 'D' || *value == 'F') {
            note_binary(*value == 'D' ? load_double(value + 1, false)
                                      : load_float(value + 1, false),
                        role, table);
        }
        done += length;
    }
}

/* A record is three words (where it ends, its number of values and their size), the length of its
 * name, its name, its values, and then its children. A header of zeros ends a list of records. */
static snell_status search_binary(const snl_file *file, snl_roundings *table) {
    enum { VERSION = 23, FIRST_RECORD = 27, FIRST_WIDE_VERSION = 7500 };
    if (file->size < FIRST_RECORD) {
        return SNELL_OK;
    }
    const bool wide = load_32(file->bytes + VERSION, false) >= FIRST_WIDE_VERSION;
    const size_t header = wide ? 25 : 13;
    uint64_t outer_end = 0; /* of the top-level record that is being read */
    for (size_t at = FIRST_RECORD; file->size - at >= header;) {
        const char *record = file->bytes + at;
        const uint64_t end = wide ? load_64(record, false) : load_32(record, false);
        const uint64_t size = wide ? load_64(record + 16, false) : load_32(record + 8, false);
        const size_t name_length = (unsigned char)record[header - 1];
        const size_t left = file->size - at - header;
        if ((!end && at >= outer_end) || name_length > left || size > left - name_length) {
            break;
        }
        outer_end = end > outer_end ? end : outer_end;
        const char *name = record + header;
        if (name_length == 1 && *name == 'P') {
            note_binary_property(name + name_length, size, table);
        } else if (table->has_coordinates && name_length == 8 && memcmp(name, "Vertices", 8) == 0) {
            SNL_REQUIRE(note_array(name + name_length, size, table));
        }
        at += header + name_length + size;
    }
    return SNELL_OK;
}

snell_status snl_search_fbx(const snl_file *file, snl_roundings *table) {
    if (strncmp(file->bytes, "Kaydara FBX Binary", 18) == 0) {
        return search_binary(file, table);
    }
    search_text(file->bytes, table);
    return SNELL_OK;
}
