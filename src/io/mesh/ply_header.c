#include "io/mesh/ply_header.h"

static snell_status take_type(snl_text *text, ply_type *type) {
    static const char *const names[][2] = {
        {"char", "int8"},     {"uchar", "uint8"},   {"short", "int16"}, {"ushort", "uint16"},
        {"int", "int32"},     {"uint", "uint32"},   {"long", "int64"},  {"ulong", "uint64"},
        {"float", "float32"}, {"double", "float64"}};
    snl_word word = snl_take_word(text);
    for (*type = PLY_INT8; *type <= PLY_DOUBLE; ++*type) {
        if (snl_word_is(word, names[*type][0]) || snl_word_is(word, names[*type][1])) {
            return SNELL_OK;
        }
    }
    text->at = word.begin;
    return snl_refuse_word(text, "a type such as float or int");
}

static ply_role find_role(snl_word name, bool is_list) {
    static const char *const names[][3] = {{"x", "x", "x"},
                                           {"y", "y", "y"},
                                           {"z", "z", "z"},
                                           {"nx", "normal_x", "nx"},
                                           {"ny", "normal_y", "ny"},
                                           {"nz", "normal_z", "nz"},
                                           {"red", "diffuse_red", "r"},
                                           {"green", "diffuse_green", "g"},
                                           {"blue", "diffuse_blue", "b"},
                                           {"s", "u", "texture_u"},
                                           {"t", "v", "texture_v"},
                                           {"texnumber", "texnumber", "texnumber"},
                                           {"texcoord", "texcoords", "texcoord"},
                                           {"vertex_indices", "vertex_index", "vertex_index"}};
    for (ply_role role = PLY_X; role < PLY_UNUSED; role++) {
        for (int i = 0; i < 3; i++) {
            if (snl_word_is(name, names[role][i]) && is_list == (role >= PLY_CORNER_UVS)) {
                return role;
            }
        }
    }
    return PLY_UNUSED;
}

static snell_status read_property(snl_text *text, ply_header *header) {
    if (!header->elements.count) {
        return SNL_REFUSE_TEXT(text, "a property comes before any element");
    }
    ply_element *element = &header->elements.items[header->elements.count - 1];
    ply_property property = {.is_list = snl_accept_word(text, "list")};
    if (property.is_list) {
        SNL_REQUIRE(take_type(text, &property.length_type));
    }
    SNL_REQUIRE(take_type(text, &property.type));
    property.role = find_role(snl_take_word(text), property.is_list);
    bool has_corners = element->kind == PLY_FACES || element->kind == PLY_STRIPS;
    if (ply_has(element, property.role) || (property.role >= PLY_CORNER_UVS && !has_corners)) {
        property.role = PLY_UNUSED;
    }
    element->color_type = property.role == PLY_RED ? property.type : element->color_type;
    element->roles |= 1U << property.role;
    element->property_count++;
    return SNL_APPEND(header->properties, property);
}

static snell_status read_element(snl_text *text, ply_header *header) {
    static const char *const kinds[] = {"vertex", "face", "tristrips"};
    ply_element element = {.name = snl_take_word(text), .first_property = header->properties.count};
    while (element.kind < PLY_OTHER && !snl_word_is(element.name, kinds[element.kind])) {
        element.kind++;
    }
    SNL_REQUIRE(snl_take_count(text, "the element's count", &element.count));
    if (element.kind == PLY_VERTICES) {
        if (header->vertex_count) {
            return SNL_REFUSE_TEXT(text, "there is a second vertex element");
        }
        header->vertex_count = element.count;
    }
    return SNL_APPEND(header->elements, element);
}

static snell_status read_format(snl_text *text, ply_header *header) {
    header->ascii = snl_accept_word(text, "ascii");
    header->big_endian = !header->ascii && snl_accept_word(text, "binary_big_endian");
    if (!header->ascii && !header->big_endian && !snl_accept_word(text, "binary_little_endian")) {
        return snl_refuse_word(text, "ascii, binary_little_endian or binary_big_endian");
    }
    return SNELL_OK;
}

/* The fewest bytes that one item of the element takes. */
static size_t least_size(const ply_header *header, const ply_element *element) {
    size_t size = 0;
    for (size_t i = 0; i < element->property_count; i++) {
        ply_property property = header->properties.items[element->first_property + i];
        size += header->ascii
                    ? 1
                    : ply_type_size(property.is_list ? property.length_type : property.type);
    }
    return size;
}

/* After this, memory for the stated counts is in proportion to the file's size. */
static snell_status check_elements(const snl_text *text, const ply_header *header) {
    const char *path = text->file->path;
    size_t left = (size_t)(text->end - text->at);
    for (size_t i = 0; i < header->elements.count; i++) {
        const ply_element *element = &header->elements.items[i];
        size_t size = least_size(header, element);
        if (!element->count) {
            continue;
        }
        if (element->kind == PLY_VERTICES && !ply_has_three(element, PLY_X)) {
            return SNL_REFUSE(SNELL_BAD_FILE, "%s: the header's vertices lack x, y or z", path);
        }
        if ((element->kind == PLY_FACES || element->kind == PLY_STRIPS) &&
            !ply_has(element, PLY_CORNERS)) {
            return SNL_REFUSE(SNELL_BAD_FILE, "%s: the header's faces lack a list vertex_indices",
                              path);
        }
        if (size && element->count > left / size) {
            return SNL_REFUSE(
                SNELL_BAD_FILE,
                "%s: byte %zu: the file is cut short of \"element %.*s %zu\"" PLY_MISMATCH, path,
                text->file->size, SNL_WORD_ARGUMENTS(element->name), element->count);
        }
        if (element->kind == PLY_FACES && element->count > SNELL_MAX_PRIMITIVES) {
            return SNL_REFUSE(SNELL_OVER_LIMIT, "%s: it has more than %d triangles", path,
                              SNELL_MAX_PRIMITIVES);
        }
        left -= element->count * size;
    }
    if (header->vertex_count >= SNELL_NONE) {
        return SNL_REFUSE(SNELL_OVER_LIMIT, "%s: it has over %u vertices", path, SNELL_NONE - 1);
    }
    return SNELL_OK;
}

static const char *find_odd_byte(const char *at) {
    while (*at == '\t' || (*at >= ' ' && *at <= '~')) {
        at++;
    }
    return *at && *at != '\n' && *at != '\r' ? at : NULL;
}

snell_status snl_read_ply_header(snl_text *text, ply_header *header) {
    (void)snl_text_has_more(text);
    if (!snl_word_is(snl_take_word(text), "ply")) {
        return SNL_REFUSE_TEXT(
            text, "this is not a PLY file, which begins with \"ply\" in ASCII, not UTF-16");
    }
    bool bare_returns = text->at[0] == '\r' && text->at[1] != '\n';
    bool has_format = false;
    for (snl_word word = {0}; !snl_word_is(word, "end_header");) {
        snl_keep_bytes_before(text->file, text->at); /* the header holds words of the text */
        snl_next_line(text);
        if (text->at == text->end) {
            return SNL_REFUSE_TEXT(text, "the file ends before \"end_header\"");
        }
        word = snl_take_word(text);
        if (!header->odd_byte && !snl_word_is(word, "comment") && !snl_word_is(word, "obj_info")) {
            header->odd_byte = find_odd_byte(word.begin);
        }
        if (snl_word_is(word, "format")) {
            has_format = true;
            SNL_REQUIRE(read_format(text, header));
        } else if (snl_word_is(word, "element")) {
            SNL_REQUIRE(read_element(text, header));
        } else if (snl_word_is(word, "property")) {
            SNL_REQUIRE(read_property(text, header));
        } else if (snl_word_is(word, "comment") &&
                   snl_word_is(snl_take_word(text), "texturefile")) {
            SNL_REQUIRE(SNL_APPEND(header->textures, snl_unquote(snl_take_rest(text))));
        }
    }
    if (!has_format) {
        return SNL_REFUSE_TEXT(text, "the header has no \"format\" line");
    }
    if (bare_returns && *text->at == '\r') {
        text->at++; /* a line feed after it is data */
    } else {
        snl_next_line(text);
    }
    return check_elements(text, header);
}
