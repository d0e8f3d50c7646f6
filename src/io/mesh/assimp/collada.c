#include "io/mesh/assimp/collada.h"

#include "io/mesh/assimp/rounding.h"

/* The text just after the next "<" from `at` on that is not in a comment. NULL if there is none. */
static const char *next_tag(const char *at) {
    at = strchr(at, '<');
    while (at && strncmp(at, "<!--", 4) == 0) {
        at = strstr(at, "-->");
        at = at ? strchr(at, '<') : NULL;
    }
    return at ? at + 1 : NULL;
}

/* The content of the element that the tag opens, or NULL if it has another name. */
static const char *enter(const char *tag, const char *name) {
    const size_t length = strlen(name);
    if (strncmp(tag, name, length) != 0 || !tag[length] || !strchr("> \t\r\n", tag[length])) {
        return NULL;
    }
    const char *end = tag + strcspn(tag, "<>");
    return *end == '>' ? end + 1 : NULL;
}

snell_status snl_check_collada(const snl_file *file) {
    for (const char *tag = next_tag(file->bytes); tag; tag = next_tag(tag)) {
        if (enter(tag, "ph")) {
            return SNL_REFUSE(SNELL_UNSUPPORTED,
                              "byte %td: Assimp cannot read a polygon with holes; export the model "
                              "again with its faces triangulated",
                              tag - 1 - file->bytes);
        }
    }
    return SNELL_OK;
}

static void note_all(const char *at, snl_number_role role, snl_roundings *table) {
    for (snl_stored_number number; at && snl_take_stored_number(&at, true, &number);) {
        snl_note_number(table, role, number);
    }
}

/* A node may have several translations, which Assimp adds up in floats. */
static void note_translation(snl_stored_number step, snl_stored_number *sum, snl_roundings *table) {
    *sum = (snl_stored_number){sum->exact + step.exact, sum->read + step.read};
    snl_note_number(table, SNL_TRANSLATION, *sum);
}

static void note_transform(const char *tag, snl_stored_number sum[3], snl_roundings *table) {
    snl_stored_number number;
    const char *at = enter(tag, "translate");
    for (int i = 0; at && i < 3 && snl_take_stored_number(&at, true, &number); i++) {
        note_translation(number, &sum[i], table);
    }
    at = enter(tag, "matrix");
    for (int i = 0; at && i < 12 && snl_take_stored_number(&at, true, &number); i++) {
        if (i % 4 == 3) {
            note_translation(number, &sum[i / 4], table);
        } else {
            snl_note_number(table, SNL_FACTOR, number);
        }
    }
    note_all(enter(tag, "scale"), SNL_FACTOR, table);
}

snell_status snl_search_collada(const snl_file *file, snl_roundings *table) {
    snl_stored_number translation[3] = {0};
    for (const char *tag = next_tag(file->bytes); tag; tag = next_tag(tag)) {
        if (enter(tag, "node")) {
            memset(translation, 0, sizeof translation);
        }
        note_transform(tag, translation, table);
        note_all(table->has_coordinates ? enter(tag, "float_array") : NULL, SNL_COORDINATE, table);
    }
    return SNELL_OK;
}
