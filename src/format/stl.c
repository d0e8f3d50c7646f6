/* STL, binary and ASCII. The stored normals are often wrong, so only the winding counts. */
#include "format/bytes.h"
#include "format/model.h"
#include "format/text.h"

enum { TITLE_SIZE = 80, HEADER_SIZE = 84, FACET_SIZE = 50, VECTOR_SIZE = 12 };

static snell_status read_binary(const snl_file *file, snl_mesh *mesh) {
    if (file->size < HEADER_SIZE) {
        return SNL_REFUSE(
            SNELL_BAD_FILE,
            "%s: it neither begins with \"solid\" nor has a binary STL's %d-byte header",
            file->path, HEADER_SIZE);
    }
    size_t count = load_32(file->bytes + TITLE_SIZE, false);
    size_t present = (file->size - HEADER_SIZE) / FACET_SIZE;
    if (count > present) {
        return SNL_REFUSE(SNELL_BAD_FILE,
                          "%s: byte %zu: the file is cut short, with %zu of its %zu triangles",
                          file->path, file->size, present, count);
    }
    if (count > SNELL_MAX_PRIMITIVES) {
        return SNL_REFUSE(SNELL_OVER_LIMIT, "%s: it has more than %d triangles", file->path,
                          SNELL_MAX_PRIMITIVES);
    }
    SNL_REQUIRE(SNL_RESERVE(mesh->positions, 3 * count));
    SNL_REQUIRE(SNL_RESERVE(mesh->triangles, count));
    const char *kept = file->bytes;
    for (size_t i = 0; i < count; i++) {
        release_behind(file, &kept, file->bytes + i * FACET_SIZE);
        for (size_t corner = 0; corner < 3; corner++) {
            const char *at =
                file->bytes + HEADER_SIZE + i * FACET_SIZE + (corner + 1) * VECTOR_SIZE;
            mesh->triangles.items[i].at[corner] = (uint32_t)mesh->positions.count;
            mesh->positions.items[mesh->positions.count++] =
                (vec3){load_float(at, false), load_float(at + 4, false), load_float(at + 8, false)};
        }
    }
    mesh->triangles.count = count;
    return SNELL_OK;
}

/* Takes the next word, on whichever line, if it is the keyword. */
static bool accept(snl_text *text, const char *keyword) {
    (void)snl_text_has_more(text);
    snl_text ahead = *text;
    bool found = snl_word_is(snl_take_word(&ahead), keyword);
    text->at = found ? ahead.at : text->at;
    return found;
}

/* Some programs write "end loop" for "endloop". */
static bool accept_end(snl_text *text, const char *joined) {
    snl_text ahead = *text;
    bool found = accept(&ahead, joined) || (accept(&ahead, "end") && accept(&ahead, joined + 3));
    text->at = found ? ahead.at : text->at;
    return found;
}

static snell_status read_loop(snl_text *text, snl_model *model) {
    snl_mesh *mesh = &model->mesh;
    size_t first_triangle = mesh->triangles.count;
    uint32_t first = (uint32_t)mesh->positions.count;
    uint32_t last = first;
    for (; accept(text, "vertex"); last++) {
        double xyz[3];
        for (int axis = 0; axis < 3; axis++) {
            (void)snl_text_has_more(text);
            SNL_REQUIRE(snl_take_number(text, &xyz[axis]));
        }
        SNL_REQUIRE(SNL_APPEND(mesh->positions, vec3_from_doubles(xyz)));
        if (last - first >= 2) {
            SNL_REQUIRE(SNL_APPEND(mesh->triangles, (snl_triple){{first, last - 1, last}}));
        }
    }
    if (last - first < 3) {
        return snl_refuse_word(text, "\"vertex\"");
    }
    return model_end_face(model, first_triangle);
}

static snell_status read_facet(snl_text *text, snl_model *model) {
    for (int skipped = 0; !accept(text, "outer"); skipped++) {
        if (skipped == 4 || !snl_take_word(text).length) { /* "normal" and three words */
            return snl_refuse_word(text, "\"outer loop\"");
        }
    }
    if (!accept(text, "loop")) {
        return snl_refuse_word(text, "\"loop\"");
    }
    SNL_REQUIRE(read_loop(text, model));
    if (!accept_end(text, "endloop")) {
        return snl_refuse_word(text, "\"endloop\"");
    }
    return accept_end(text, "endfacet") ? SNELL_OK : snl_refuse_word(text, "\"endfacet\"");
}

static snell_status read_ascii(snl_text *text, snl_model *model) {
    bool in_solid = false;
    while (snl_text_has_more(text)) {
        if (accept(text, "facet")) {
            in_solid = true;
            SNL_REQUIRE(read_facet(text, model));
            release_behind(text->file, &text->kept, text->at);
        } else if (accept_end(text, "endsolid")) {
            in_solid = false;
            snl_next_line(text);
        } else if (accept(text, "solid")) {
            in_solid = true;
            snl_next_line(text);
        } else if (!in_solid || accept(text, "color")) {
            snl_next_line(text);
        } else {
            break;
        }
    }
    return in_solid ? snl_refuse_word(text, "\"facet\" or \"endsolid\"") : SNELL_OK;
}

/* A binary title may begin with "solid" too. But the count after it has a top byte below any
 * letter's, so a file that holds that many facets, or a zero byte so early, is no text. */
static bool is_binary(const snl_file *file) {
    if (file->size < HEADER_SIZE) {
        return false;
    }
    size_t count = load_32(file->bytes + TITLE_SIZE, false);
    return count <= (file->size - HEADER_SIZE) / FACET_SIZE || memchr(file->bytes, 0, HEADER_SIZE);
}

snell_status snl_read_stl(const snl_file *file, snl_model *model) {
    snl_text text;
    snell_status opened = snl_open_text(file, false, &text);
    bool utf16 = opened != SNELL_OK && file->size > 3 && (!file->bytes[2] != !file->bytes[3]);
    if (utf16) {
        return opened;
    }
    if (is_binary(file) || !accept(&text, "solid")) {
        return read_binary(file, &model->mesh);
    }
    text.at -= strlen("solid");
    return read_ascii(&text, model);
}
