#include "io/mesh/assimp/fbx_records.h"

#include "io/bytes.h"
#include "io/text/number.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

static void add_text(fbx_record *record, const char *begin, size_t length) {
    if (record->text_count < sizeof record->texts / sizeof *record->texts) {
        record->texts[record->text_count++] = (snl_word){begin, length};
    }
}

static void add_number(fbx_record *record, double number, int64_t id) {
    if (record->number_count < sizeof record->ids / sizeof *record->ids) {
        record->numbers[record->number_count] = number;
        record->ids[record->number_count++] = id;
    }
}

/* ---- Text, as in:  P: "Lcl Translation", "Lcl Translation", "", "A",1,2,3 ---- */

/* Takes the values up to the next name or brace, and returns where that is. */
static const char *take_text_values(const char *at, fbx_record *record) {
    for (;;) {
        at += strspn(at, " \t\r\n,");
        const size_t length = strcspn(at, " \t\r\n,;:{}\"");
        double number = 0;
        if (*at == ';') {
            at += strcspn(at, "\r\n");
        } else if (*at == '"') {
            const char *end = at + 1 + strcspn(at + 1, "\"");
            add_text(record, at + 1, (size_t)(end - at - 1));
            at = end + (*end != 0);
        } else if (!length || at[length + strspn(at + length, " \t")] == ':') {
            return at;
        } else {
            /* The elements of arrays are many, and only the first few are kept. */
            if (record->number_count < 3 && snl_parse_double(at, '.', &number)) {
                add_number(record, number, (int64_t)strtoull(at, NULL, 10));
            }
            at += length;
        }
    }
}

static snell_status scan_text(const char *at, snl_roundings *table, fbx_visitor *visit,
                              void *context) {
    int depth = 0;
    for (at = take_text_values(at, &(fbx_record){0}); *at;) {
        fbx_record record = {{at, strcspn(at, " \t:{}")}, .depth = depth};
        depth += (*at == '{') - (*at == '}');
        at += record.name.length + strspn(at + record.name.length, " \t");
        at = take_text_values(at + (*at != 0), &record);
        /* As in:  Vertices: *3 { a: 1,2,3 } */
        if (snl_word_is(record.name, "vertices") && *at == '{') {
            at = snl_note_coordinates(table, at, '}', false);
            depth++;
        }
        SNL_REQUIRE(record.name.length ? visit(context, &record) : SNELL_OK);
    }
    return SNELL_OK;
}

/* ---- Binary ---- */

static void note_coordinates(const char *bytes, size_t size, bool doubles, snl_roundings *table) {
    const size_t width = doubles ? sizeof(double) : sizeof(float);
    for (size_t i = 0; i + width <= size; i += width) {
        snl_note_coordinate(table,
                            doubles ? load_double(bytes + i, false) : load_float(bytes + i, false));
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

/* Each value begins with a letter for its type, and a string goes on with its length. */
static void take_binary_values(const char *at, size_t size, fbx_record *record) {
    for (const char *end = at + size; end - at > 4 && *at && strchr("SDLFI", *at);) {
        const char type = *at++;
        const size_t length = type == 'S'                  ? 4 + (size_t)load_32(at, false)
                              : type == 'D' || type == 'L' ? 8
                                                           : 4;
        if (length > (size_t)(end - at)) {
            return;
        }
        if (type == 'S') {
            add_text(record, at + 4, length - 4);
        } else if (type == 'D' || type == 'F') {
            add_number(record, type == 'D' ? load_double(at, false) : load_float(at, false), 0);
        } else {
            const int64_t id =
                type == 'L' ? (int64_t)load_64(at, false) : (int32_t)load_32(at, false);
            add_number(record, (double)id, id);
        }
        at += length;
    }
}

/* A record is three words (where it ends, its number of values and their size), the length of its
 * name, its name, its values, and then its children. A header of zeros ends a list of records. */
static snell_status scan_binary(const snl_file *file, snl_roundings *table, fbx_visitor *visit,
                                void *context) {
    enum { VERSION = 23, FIRST_RECORD = 27, FIRST_WIDE_VERSION = 7500, MOST_DEPTH = 8 };
    if (file->size < FIRST_RECORD) {
        return SNELL_OK;
    }
    const bool wide = load_32(file->bytes + VERSION, false) >= FIRST_WIDE_VERSION;
    const size_t header = wide ? 25 : 13;
    uint64_t ends[MOST_DEPTH]; /* of the records that hold this one */
    int depth = 0;
    for (size_t at = FIRST_RECORD; file->size - at >= header;) {
        while (depth && at >= ends[depth - 1]) {
            depth--;
        }
        const char *bytes = file->bytes + at;
        const uint64_t end = wide ? load_64(bytes, false) : load_32(bytes, false);
        const uint64_t size = wide ? load_64(bytes + 16, false) : load_32(bytes + 8, false);
        fbx_record record = {{bytes + header, (unsigned char)bytes[header - 1]}, .depth = depth};
        const size_t left = file->size - at - header;
        if ((!end && !depth) || record.name.length > left || size > left - record.name.length) {
            break;
        }
        const char *values = record.name.begin + record.name.length;
        take_binary_values(values, size, &record);
        SNL_REQUIRE(snl_word_is(record.name, "vertices") ? note_array(values, size, table)
                                                         : SNELL_OK);
        SNL_REQUIRE(end ? visit(context, &record) : SNELL_OK);
        if (depth < MOST_DEPTH) {
            ends[depth++] = end;
        }
        at += header + record.name.length + size;
    }
    return SNELL_OK;
}

snell_status snl_scan_fbx(const snl_file *file, snl_roundings *table, fbx_visitor *visit,
                          void *context) {
    return strncmp(file->bytes, "Kaydara FBX Binary", 18) == 0
               ? scan_binary(file, table, visit, context)
               : scan_text(file->bytes, table, visit, context);
}
