#include "io/mesh/3mf/package.h"

#include "io/plugin.h"

#include <expat.h>
#include <stdlib.h>
#include <zip.h>

/* ---- Names ---- */

/* NULL if there is no memory. The caller frees it. */
static char *make_key(const char *name) {
    char *key = snl_unescape_uri(name + strspn(name, "/\\"));
    for (char *at = key; at && *at; at++) {
        *at = (char)(*at == '\\' ? '/' : *at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
    }
    return key;
}

snell_status snl_find_part(const snl_package *package, const char *name, size_t *part) {
    char *key = make_key(name);
    if (!key) {
        return SNL_REFUSE_MEMORY();
    }
    const snl_table_entry *found = snl_table_find(&package->parts, key, strlen(key));
    *part = found ? found->value : SNL_NO_PART;
    free(key);
    return SNELL_OK;
}

#define ZIP_FUNCTIONS(each)                                                                        \
    each(zip_source_buffer_create) each(zip_source_free) each(zip_open_from_source)                \
        each(zip_discard) each(zip_get_num_entries) each(zip_get_name) each(zip_fopen_index)       \
            each(zip_fread) each(zip_fclose) each(zip_get_error) each(zip_file_get_error)          \
                each(zip_error_init) each(zip_error_fini) each(zip_error_code_zip)                 \
                    each(zip_error_strerror)

#define XML_FUNCTIONS(each)                                                                        \
    each(XML_ParserCreate) each(XML_ParserFree) each(XML_SetUserData) each(XML_SetElementHandler)  \
        each(XML_SetStartDoctypeDeclHandler) each(XML_Parse) each(XML_StopParser)                  \
            each(XML_GetErrorCode) each(XML_ErrorString) each(XML_GetCurrentLineNumber)            \
                each(XML_GetCurrentByteIndex)

/* A mesh's XML inflates to about ten times its size, and a ZIP bomb to a thousand. */
enum { FREE_BYTES = 1 << 24, MOST_INFLATION = 100 };
enum { CHUNK_SIZE = 1 << 18, LONGEST_TAG = 1 << 22, MOST_DEPTH = 64 };

/* ---- The archive ---- */

static snell_status refuse_zip(const snl_package *package, zip_error_t *error, const char *what) {
    if (SNL_FROM(package->libzip, zip_error_code_zip)(error) == ZIP_ER_MEMORY) {
        return SNL_REFUSE_MEMORY();
    }
    return SNL_REFUSE(SNELL_BAD_FILE, "%s: %s", what,
                      SNL_FROM(package->libzip, zip_error_strerror)(error));
}

static snell_status open_archive(const snl_file *file, snl_package *package) {
    void *libzip = package->libzip;
    zip_error_t error;
    SNL_FROM(libzip, zip_error_init)(&error);
    zip_source_t *source =
        SNL_FROM(libzip, zip_source_buffer_create)(file->bytes, file->size, 0, &error);
    package->archive =
        source ? SNL_FROM(libzip, zip_open_from_source)(source, ZIP_RDONLY, &error) : NULL;
    snell_status status = SNELL_OK;
    if (!package->archive) {
        SNL_FROM(libzip, zip_source_free)(source);
        status = refuse_zip(package, &error,
                            strncmp(file->bytes, "PK", 2) == 0
                                ? "its ZIP archive is cut short or damaged"
                                : "it is not 3MF, which is a ZIP archive");
    }
    SNL_FROM(libzip, zip_error_fini)(&error);
    return status;
}

const char *snl_part_name(const snl_package *package, size_t part) {
    const char *name =
        SNL_FROM(package->libzip, zip_get_name)(package->archive, part, ZIP_FL_ENC_RAW);
    return name ? name : "";
}

snell_status snl_open_package(const snl_file *file, snl_package *package) {
    static const char *const zip_names[] = {ZIP_FUNCTIONS(SNL_PLUGIN_NAME) NULL};
    static const char *const xml_names[] = {XML_FUNCTIONS(SNL_PLUGIN_NAME) NULL};
    *package = (snl_package){.most_bytes = FREE_BYTES + MOST_INFLATION * file->size};
    SNL_REQUIRE(snl_open_plugin("libzip", SNELL_LIBZIP_FILE, zip_names, &package->libzip));
    SNL_REQUIRE(snl_open_plugin("expat", SNELL_EXPAT_FILE, xml_names, &package->expat));
    SNL_REQUIRE(open_archive(file, package));
    package->part_count =
        (size_t)SNL_FROM(package->libzip, zip_get_num_entries)(package->archive, 0);
    for (size_t i = package->part_count; i--;) { /* backward, so that the last of a name counts */
        char *key = make_key(snl_part_name(package, i));
        const snell_status status =
            key ? snl_table_add(&package->parts, key, strlen(key), i, NULL) : SNL_REFUSE_MEMORY();
        free(key);
        SNL_REQUIRE(status);
    }
    return SNELL_OK;
}

void snl_close_package(snl_package *package) {
    if (package->archive) {
        SNL_FROM(package->libzip, zip_discard)(package->archive);
    }
    snl_free_table(&package->parts);
}

/* Takes each chunk of a part in turn, and last of all an empty one. */
typedef snell_status chunk_taker(void *context, const char *chunk, size_t size);

/* The sizes that an archive states may be false, so this counts what it really gets. */
static snell_status pass_chunks(snl_package *package, zip_file_t *entry, char *chunk,
                                chunk_taker *take, void *context) {
    for (zip_int64_t size = 1; size > 0;) {
        size = SNL_FROM(package->libzip, zip_fread)(entry, chunk, CHUNK_SIZE);
        if (size < 0) {
            return refuse_zip(package, SNL_FROM(package->libzip, zip_file_get_error)(entry),
                              "it is damaged");
        }
        package->unpacked += (size_t)size;
        if (package->unpacked > package->most_bytes) {
            return SNL_REFUSE(SNELL_OVER_LIMIT,
                              "the archive inflates to more than %zu bytes, which is over %d times "
                              "its size",
                              package->most_bytes, MOST_INFLATION);
        }
        SNL_REQUIRE(take(context, chunk, (size_t)size));
    }
    return SNELL_OK;
}

static snell_status inflate_part(snl_package *package, size_t part, chunk_taker *take,
                                 void *context) {
    zip_file_t *entry = SNL_FROM(package->libzip, zip_fopen_index)(package->archive, part, 0);
    snell_status status = SNELL_OK;
    if (entry) {
        char *chunk = malloc(CHUNK_SIZE);
        status = chunk ? pass_chunks(package, entry, chunk, take, context) : SNL_REFUSE_MEMORY();
        free(chunk);
        (void)SNL_FROM(package->libzip, zip_fclose)(entry);
    } else {
        status = refuse_zip(package, SNL_FROM(package->libzip, zip_get_error)(package->archive),
                            "it cannot be unpacked");
    }
    SNL_REQUIRE_AT(status, "%.200s", snl_part_name(package, part));
    return SNELL_OK;
}

static snell_status append_chunk(void *bytes, const char *chunk, size_t size) {
    return SNL_EXTEND(*(snl_bytes *)bytes, chunk, size);
}

snell_status snl_read_part(snl_package *package, size_t part, snl_bytes *bytes) {
    return inflate_part(package, part, append_chunk, bytes);
}

/* ---- XML ---- */

enum { SKIPPED = -1 };

typedef struct xml_reader {
    void *expat;
    XML_Parser parser;
    const snl_xml_rule *rules;
    void *context;
    snell_status status;
    int64_t bytes_given, bytes_parsed;
    size_t depth;
    int open_ids[MOST_DEPTH + 1]; /* 0, then those of the open elements' rules */
} xml_reader;

/* Puts the line before the last error, and makes the parser return. */
static void stop(xml_reader *xml, snell_status status) {
    snl_place_render_error(
        "line %lu", (unsigned long)SNL_FROM(xml->expat, XML_GetCurrentLineNumber)(xml->parser));
    xml->status = status;
    (void)SNL_FROM(xml->expat, XML_StopParser)(xml->parser, XML_FALSE);
}

static void XMLCALL begin_element(void *data, const char *name, const char **attributes) {
    xml_reader *xml = data;
    if (xml->status != SNELL_OK) {
        return;
    }
    if (xml->depth == MOST_DEPTH) {
        stop(xml, SNL_REFUSE(SNELL_OVER_LIMIT, "elements nest more than %d deep", MOST_DEPTH));
        return;
    }
    const char *colon = strchr(name, ':');
    const snl_xml_rule *rule = xml->rules;
    while (rule->name && (rule->parent != xml->open_ids[xml->depth] ||
                          strcmp(rule->name, colon ? colon + 1 : name) != 0)) {
        rule++;
    }
    xml->open_ids[++xml->depth] = rule->name ? rule->id : SKIPPED;
    const snell_status status = rule->begin ? rule->begin(xml->context, attributes) : SNELL_OK;
    if (status != SNELL_OK) {
        stop(xml, status);
    }
}

static void XMLCALL end_element(void *data, const char *name) {
    (void)name;
    xml_reader *xml = data;
    xml->depth -= xml->status == SNELL_OK;
}

/* Only a DTD can declare entities, which could expand without end or name other files. */
static void XMLCALL refuse_dtd(void *data, const char *name, const char *system_id,
                               const char *public_id, int has_subset) {
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    stop(data, SNL_REFUSE(SNELL_BAD_FILE, "it has a DOCTYPE, which 3MF forbids"));
}

static snell_status parse_chunk(void *data, const char *chunk, size_t size) {
    xml_reader *xml = data;
    void *expat = xml->expat;
    if (SNL_FROM(expat, XML_Parse)(xml->parser, chunk, (int)size, !size) != XML_STATUS_OK) {
        SNL_REQUIRE(xml->status);
        const enum XML_Error error = SNL_FROM(expat, XML_GetErrorCode)(xml->parser);
        stop(xml, error == XML_ERROR_NO_MEMORY
                      ? SNL_REFUSE_MEMORY()
                      : SNL_REFUSE(SNELL_BAD_FILE, "its XML is damaged: %s",
                                   SNL_FROM(expat, XML_ErrorString)(error)));
        return xml->status;
    }
    /* With each chunk expat scans an unfinished tag again, so a long one takes quadratic time. */
    xml->bytes_given += (int64_t)size;
    const int64_t parsed = SNL_FROM(expat, XML_GetCurrentByteIndex)(xml->parser);
    xml->bytes_parsed = parsed > xml->bytes_parsed ? parsed : xml->bytes_parsed;
    return xml->bytes_given - xml->bytes_parsed > LONGEST_TAG
               ? SNL_REFUSE(SNELL_OVER_LIMIT, "a tag is longer than %d bytes", LONGEST_TAG)
               : SNELL_OK;
}

snell_status snl_parse_part(snl_package *package, size_t part, const snl_xml_rule *rules,
                            void *context) {
    void *expat = package->expat;
    xml_reader xml = {expat, SNL_FROM(expat, XML_ParserCreate)(NULL), rules, .context = context};
    if (!xml.parser) {
        return SNL_REFUSE_MEMORY();
    }
    SNL_FROM(expat, XML_SetUserData)(xml.parser, &xml);
    SNL_FROM(expat, XML_SetElementHandler)(xml.parser, begin_element, end_element);
    SNL_FROM(expat, XML_SetStartDoctypeDeclHandler)(xml.parser, refuse_dtd);
    const snell_status status = inflate_part(package, part, parse_chunk, &xml);
    SNL_FROM(expat, XML_ParserFree)(xml.parser);
    return status;
}
