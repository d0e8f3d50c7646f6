/* The texture statements of a material file. */
#include "io/mesh/obj/mtl.h"

#include <stdlib.h>

typedef struct map_options {
    double scale[3], offset[3], bump;
    bool clamps;
    int channel; /* below 0: not given */
} map_options;

/* Takes up to `most` numbers. A name that begins with a digit is not one. */
static void take_numbers(snl_text *text, double *numbers, int most) {
    for (int i = 0; i < most && snl_line_has_more(text); i++) {
        double number = 0;
        snl_text ahead = *text;
        if (!snl_accept_number(&ahead, &number) || !snl_line_has_more(&ahead) ||
            !(fabs(number) < 1e18)) {
            return;
        }
        numbers[i] = number;
        *text = ahead;
    }
}

static bool is_among(snl_word word, const char *const *keywords) {
    while (*keywords && !snl_word_is(word, *keywords)) {
        keywords++;
    }
    return *keywords;
}

/* False, with nothing taken, if the next word is no option. */
static bool take_map_option(snl_text *text, map_options *options) {
    static const char *const with_numbers[] = {"-mm", "-t", "-boost", "-texres", NULL};
    static const char *const with_a_word[] = {"-blendu", "-blendv",     "-cc",
                                              "-type",   "-colorspace", NULL};
    snl_text ahead = *text;
    const snl_word option = snl_take_word(&ahead);
    double ignored[3];
    if (snl_word_is(option, "-s") || snl_word_is(option, "-o")) {
        take_numbers(&ahead, snl_word_is(option, "-s") ? options->scale : options->offset, 3);
    } else if (snl_word_is(option, "-bm")) {
        take_numbers(&ahead, &options->bump, 1);
    } else if (snl_word_is(option, "-clamp")) {
        options->clamps = snl_word_is(snl_take_word(&ahead), "on");
    } else if (snl_word_is(option, "-imfchan")) {
        const snl_word name = snl_take_word(&ahead);
        options->channel = snl_word_is(name, "m")   ? ALPHA
                           : snl_word_is(name, "b") ? BLUE
                           : snl_word_is(name, "r") ? RED
                                                    : GREEN;
    } else if (is_among(option, with_numbers)) {
        take_numbers(&ahead, ignored, 3);
    } else if (is_among(option, with_a_word)) {
        (void)snl_take_word(&ahead);
    } else {
        return false;
    }
    *text = ahead;
    return true;
}

static bool has_alpha(const snl_image *image) {
    const size_t count =
        image->depth == SNL_FLOATS ? 0 : (size_t)image->base.width * image->base.height;
    size_t opaque = 0;
    while (opaque < count && image_code(image, 4 * opaque + ALPHA) == image_white(image)) {
        opaque++;
    }
    return opaque < count;
}

/* A normal map's blue is well above its red and green. */
static bool holds_heights(const snl_image *image) {
    const size_t count =
        image->depth == SNL_FLOATS ? 0 : (size_t)image->base.width * image->base.height;
    int64_t excess = 0;
    for (size_t i = 0; i < 4 * count; i += 4) {
        excess += 2 * image_code(image, i + BLUE) - image_code(image, i + RED) -
                  image_code(image, i + GREEN) - (image_white(image) + 1) / 4;
    }
    return excess < 0;
}

/* The format gives heights no unit. White stands this many pixels above black. */
#define RELIEF 4.0

static snell_status turn_heights_to_normals(snell_world *world, uint32_t *id) {
    const snl_image *heights = world_image(world, *id);
    const size_t width = heights->base.width;
    const size_t height = heights->base.height;
    const double white = image_white(heights);
    void *normals = malloc(pixel_size_at(heights->depth) * width * height);
    for (size_t i = 0; normals && i < width * height; i++) {
        const size_t column = i % width;
        const size_t row = i / width;
        const int left = image_code(heights, 4 * (i - column + (column + width - 1) % width));
        const int right = image_code(heights, 4 * (i - column + (column + 1) % width));
        const int above = image_code(heights, 4 * ((row + height - 1) % height * width + column));
        const int below = image_code(heights, 4 * ((row + 1) % height * width + column));
        const vec3 normal = vec3_normalize((vec3){left - right, below - above, 2 * white / RELIEF});
        for (int channel = RED; channel <= ALPHA; channel++) {
            const double value = channel == ALPHA ? 1 : point_on_axis(normal, channel);
            const double code = value * (white / 2) + (white + 1) / 2;
            if (heights->depth == SNL_16_BITS) {
                ((uint16_t *)normals)[4 * i + (size_t)channel] = (uint16_t)code;
            } else {
                ((uint8_t *)normals)[4 * i + (size_t)channel] = (uint8_t)code;
            }
        }
    }
    return snl_add_image(world, (snl_level){normals, heights->base.width, heights->base.height},
                         heights->depth, id);
}

/* What an image is used as is worked out once, however many materials name it. */
static snell_status adapt_image(snl_model *model, snell_map map, snell_texture *texture) {
    const uint32_t key[3] = {0, map, texture->image}; /* no path begins with a zero byte */
    const snl_table_entry *known = snl_table_find(&model->images, key, sizeof key);
    const snl_image *image = world_image(model->world, texture->image);
    uint32_t *outcome = map == SNELL_MAP_NORMAL ? &texture->image : &texture->channel;
    if (known) {
        *outcome = (uint32_t)known->value;
        return SNELL_OK;
    }
    if (map == SNELL_MAP_OPACITY) {
        texture->channel = has_alpha(image) ? ALPHA : GREEN;
    } else if (holds_heights(image)) {
        SNL_REQUIRE(turn_heights_to_normals(model->world, &texture->image));
    }
    return snl_table_add(&model->images, key, sizeof key, *outcome, NULL);
}

static snl_word take_file_name(snl_text *text, map_options *options) {
    *options = (map_options){{1, 1, 1}, .bump = 1, .channel = -1};
    while (take_map_option(text, options)) {
    }
    return snl_unquote(snl_take_rest(text));
}

/* A texture that is not used is still listed, so that no output replaces it. */
static snell_status note_map(const snl_text *text, snl_word name, snl_model *model) {
    return name.length ? snl_note_named_file(model, text->file->path, name.begin, name.length)
                       : SNELL_OK;
}

static snell_status read_map(snl_text *text, snell_map map, snl_model *model,
                             snell_material *material) {
    map_options options;
    const snl_word name = take_file_name(text, &options);
    if (!name.length || model->material || (map == SNELL_MAP_NORMAL && options.bump == 0)) {
        return note_map(text, name, model);
    }
    /* The file's v runs the other way. */
    const snell_wrap wrap = options.clamps ? SNELL_WRAP_CLAMP : SNELL_WRAP_REPEAT;
    snell_texture *texture = &material->maps[map];
    *texture = (snell_texture){.channel = options.channel < 0 ? GREEN : (uint32_t)options.channel,
                               .wrap = {wrap, wrap},
                               .matrix = {(float)options.scale[0], 0, (float)options.offset[0], 0,
                                          (float)options.scale[1],
                                          (float)(1 - options.scale[1] - options.offset[1])}};
    SNL_REQUIRE(
        snl_find_texture(model, text->file->path, name.begin, name.length, &texture->image));
    if (map == SNELL_MAP_NORMAL) {
        material->normal_scale = (float)lesser(greater(options.bump, -1e6), 1e6);
    }
    const bool open = map == SNELL_MAP_NORMAL || (map == SNELL_MAP_OPACITY && options.channel < 0);
    return texture->image && open ? adapt_image(model, map, texture) : SNELL_OK;
}

snell_status snl_read_mtl_map(snl_text *text, snl_word keyword, snl_model *model,
                              snell_material *material) {
    static const struct {
        const char *keyword;
        snell_map map;
    } maps[] = {{"map_kd", SNELL_MAP_COLOR},    {"map_ke", SNELL_MAP_EMISSION},
                {"map_d", SNELL_MAP_OPACITY},   {"map_pr", SNELL_MAP_ROUGHNESS},
                {"map_pm", SNELL_MAP_METALLIC}, {"norm", SNELL_MAP_NORMAL},
                {"map_bump", SNELL_MAP_NORMAL}, {"bump", SNELL_MAP_NORMAL}};
    for (size_t i = 0; i < sizeof maps / sizeof *maps; i++) {
        if (snl_word_is(keyword, maps[i].keyword)) {
            return read_map(text, maps[i].map, model, material);
        }
    }
    static const char *const other_maps[] = {"disp", "decal", "refl", NULL};
    const bool is_map = keyword.length > 4 && snl_word_is((snl_word){keyword.begin, 4}, "map_");
    /* map_Ka nearly always repeats map_Kd. */
    if (is_map && model->wants_images && !model->material && !snl_word_is(keyword, "map_ka")) {
        snl_warn(model->world, "%s: %.*s is ignored", text->file->path,
                 SNL_WORD_ARGUMENTS(keyword));
    }
    map_options ignored;
    return is_map || is_among(keyword, other_maps)
               ? note_map(text, take_file_name(text, &ignored), model)
               : SNELL_OK;
}
