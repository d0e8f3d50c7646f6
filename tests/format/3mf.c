#include "format/models.h"
#include "format/zip.h"

#define ROOT "3D/3dmodel.model"
#define MODEL(attributes, resources, build)                                                        \
    "<?xml version='1.0'?><model "                                                                 \
    "xmlns='http://schemas.microsoft.com/3dmanufacturing/core/2015/02' "                           \
    "xmlns:m='http://schemas.microsoft.com/3dmanufacturing/material/2015/02' "                     \
    "xmlns:p='http://schemas.microsoft.com/3dmanufacturing/production/2015/06' " attributes        \
    ">\n<resources>" resources "</resources>\n<build>" build "</build></model>"

/* A unit square. Its first triangle lies below the diagonal. */
#define SQUARE(attributes, first, second)                                                          \
    "<object " attributes "><mesh><vertices><vertex x='0' y='0' z='0'/>"                           \
    "<vertex z='0' y='0' x=' 1.0 '/><vertex x='1' y='1E0' z='0'/><vertex x='0' y='1' z='-0'/>"     \
    "</vertices><triangles><triangle v1='0' v2='1' v3='2' " first "/>"                             \
    "<triangle v1='0' v2='2' v3='3' " second "/></triangles></mesh></object>"
#define ITEM "<item objectid='1'/>"
#define PLAIN SQUARE("id='1'", "", "")

static void save_zip(zip_writer *zip) {
    const snl_bytes bytes = zip_finish(zip);
    save_bytes("a.3mf", bytes.items, bytes.count);
    free(bytes.items);
}

/* The parts are a name and a text in turn, and end in NULL. */
static void save_parts(const char *const *parts) {
    need_3mf();
    zip_writer zip = {0};
    for (; *parts; parts += 2) {
        zip_add(&zip, parts[0], parts[1], strlen(parts[1]));
    }
    save_zip(&zip);
}

#define SAVE(...) save_parts((const char *const[]){__VA_ARGS__, NULL})

static void assert_names(const snell_world *world, const char *const *names, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        assert_string_equal(snell_world_object_name(world, i), names[i]);
    }
    assert_null(snell_world_object_name(world, count));
}

static void components_and_items_multiply_their_matrices(void **state) {
    (void)state;
    /* The component turns x to y and then moves along x. The item doubles, and lifts. */
    SAVE(ROOT,
         MODEL("unit='inch'",
               PLAIN SQUARE(
                   "id='2' name='not built'", "",
                   "") "<object id='3' name='Tom &amp; J\xc3\xa9'><components>"
                       "<component objectid='1' transform='0 1 0 -1 0 0 0 0 1 5400000.1 0 0'/>"
                       "</components></object>",
               "<item objectid='3' transform='2 0 0  0 2 0\n0 0 2 0 0 7'/>" ITEM));
    snell_world *world = load_file("a.3mf");
    const vec3 corner = world->meshes.items[0].positions.items[1];
    assert_true(corner.x == 2 * 5400000.1 && corner.y == 2 && corner.z == 7);
    assert_true(world->triangle_count == 4 && world->up.z == 1);
    assert_names(world, (const char *[]){"Tom & J\xc3\xa9", "object 1"}, 2);
    assert_null(snell_world_warning(world, 0));
    snell_world_destroy(world);
}

static void each_part_has_its_own_ids_and_unit(void **state) {
    (void)state;
    SAVE("_rels/.rels",
         "<Relationships><Relationship Target='/a.png' Type='thumbnail'/><Relationship "
         "Target='/Other/Main.model' "
         "Type='http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel'/></Relationships>",
         ROOT, "not this one", "other\\main.model",
         MODEL("requiredextensions='p m'",
               "<object id='1'><components><component objectid='1' "
               "p:path='/3D/Objects/My%20Part.model'/></components></object>",
               ITEM "<item objectid='1' p:path='/3D/Objects/My Part.model' transform='1 0 0 0 1 0 "
                    "0 0 1 5 0 0'/>"),
         "3D/Objects/my part.model", MODEL("unit='centimeter'", PLAIN, "<item objectid='9'/>"));
    snell_world *world = load_file("a.3mf");
    const snell_world_info info = snell_world_describe(world);
    assert_true(info.triangles == 4 && info.upper[0] == 15 && info.upper[1] == 10);
    snell_world_destroy(world);
}

#define COMPONENTS                                                                                 \
    "<components><component objectid='2'/><component objectid='2' transform='9 0 0 0 9 0 0 0 9 0 " \
    "0 0'/><component objectid='3'/></components>"

static void slicers_give_names_and_mark_what_is_not_printed(void **state) {
    (void)state;
    SAVE(ROOT,
         MODEL("",
               SQUARE("id='2'", "", "")
                   SQUARE("id='3' type='other'", "", "") "<object id='1'>" COMPONENTS "</object>",
               ITEM),
         "Metadata/model_settings.config",
         "<config><object id='1'><metadata key='name' value='Bracket'/><part id='2' "
         "subtype='normal_part'><metadata key='name' value='Body'/></part><part id='2' "
         "subtype='modifier_part'/></object></config>");
    snell_world *world = load_file("a.3mf");
    assert_true(world->triangle_count == 2 && snell_world_describe(world).upper[0] == 1);
    assert_names(world, (const char *[]){"Body"}, 1);
    assert_contains(snell_world_warning(world, 0), "not printed");
    snell_world_destroy(world);

    SAVE(ROOT, MODEL("", PLAIN, ITEM), "Metadata/Slic3r_PE_model.config",
         "<config><object id='1'><metadata type='object' key='name' value='Lid'/><volume "
         "firstid='0' lastid='0'><metadata key='volume_type' value='SupportBlocker'/></volume>"
         "<volume firstid='1' lastid='1'><metadata key='volume_type' value='ModelPart'/></volume>"
         "</object></config>");
    world = load_file("a.3mf");
    assert_true(world->triangle_count == 1 && world->meshes.items->triangles.items->at[2] == 3);
    assert_names(world, (const char *[]){"Lid"}, 1);
    snell_world_destroy(world);
}

#define GROUPS                                                                                     \
    "<basematerials id='5'><base name='red' displaycolor='#FF0000'/><base name='blue' "            \
    "displaycolor='#0000ffff'/></basematerials><m:colorgroup id='6'><m:color color='#00FF00'/>"    \
    "<m:color color='#FFBC00'/><m:color color='#00FF0033'/></m:colorgroup>"                        \
    "<m:compositematerials id='7' matid='5' matindices='1 0'><m:composite values='0.6 0.2'/>"      \
    "<m:composite values='0'/></m:compositematerials><m:multiproperties id='8' pids='5 6'>"        \
    "<m:multi pindices='0 2'/><m:multi pindices='1'/></m:multiproperties>"
#define PAINTED(object, first, second)                                                             \
    MODEL("", GROUPS SQUARE("id='1' " object, first, second), ITEM)

static void triangles_override_their_objects_colour(void **state) {
    (void)state;
    const struct {
        const char *model;
        pixel_color first, second;
    } cases[] = {
        {PAINTED("pid='5' pindex='1'", "", "p1='0'"), {0, 0, 1}, {1, 0, 0}},
        {PAINTED("pid='6' pindex='1'", "", ""), {1, 0.5029F, 0}, {1, 0.5029F, 0}},
        {PAINTED("pid='5' pindex='0'", "pid='6' p1='0'", ""), {0, 1, 0}, {1, 0, 0}},
        {PAINTED("", "", "pid='6' p1='0' p2='0' p3='0'"), {0.8F, 0.8F, 0.8F}, {0, 1, 0}},
        {PAINTED("pid='6' pindex='1'", "p1='0' p2='1' p3='0'", ""),
         {0.5F, 0.7515F, 0},
         {1, 0.5029F, 0}},
        {PAINTED("pid='7' pindex='0'", "", "p1='1'"), {0.25F, 0, 0.75F}, {0.5F, 0, 0.5F}},
        {PAINTED("pid='8' pindex='0'", "", "p1='1'"), {0.8F, 0.2F, 0}, {0, 1, 0}},
        {PAINTED("pid='5' pindex='0'", "p1='2'", "pid='99' p1='0'"), {1, 0, 0}, {1, 0, 0}}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        SAVE(ROOT, cases[i].model);
        const pixel_color first = cases[i].first;
        const pixel_color second = cases[i].second;
        assert_color(albedo_at("a.3mf", 0.75, 0.25, 1), first.red, first.green, first.blue, 1e-3);
        assert_color(albedo_at("a.3mf", 0.25, 0.75, 1), second.red, second.green, second.blue,
                     1e-3);
    }
}

static void textures_come_from_the_archive(void **state) {
    (void)state;
    need_3mf();
    need_stb();
    save_png("two.png", 1, 2, (const uint8_t[]){255, 0, 0, 255, 0, 0, 255, 255});
    size_t size = 0;
    char *png = read_bytes("two.png", &size);
    const char *model = MODEL(
        "",
        GROUPS
        "<m:texture2d id='2' path='/two.png' filter='nearest' tilestylev='clamp'/>"
        "<m:texture2dgroup id='3' texid='2'><m:tex2coord u='0' v='0'/><m:tex2coord u='1' v='0'/>"
        "<m:tex2coord u='1' v='2'/></m:texture2dgroup>" SQUARE("id='1' pid='6' pindex='0'",
                                                               "pid='3' p1='0' p2='1' p3='2'", ""),
        ITEM);
    zip_writer zip = {0};
    zip_add(&zip, ROOT, model, strlen(model));
    zip_add(&zip, "two.png", png, size);
    save_zip(&zip);
    free(png);
    assert_color(albedo_at("a.3mf", 0.9, 0.1, 1), 0, 0, 1, 1e-3);
    assert_color(albedo_at("a.3mf", 0.9, 0.6, 1), 1, 0, 0, 1e-3);
    assert_color(albedo_at("a.3mf", 0.1, 0.6, 1), 0, 1, 0, 1e-3);

    SAVE(ROOT, model); /* two.png still lies beside it */
    snell_world *world = load_file("a.3mf");
    assert_contains(snell_world_warning(world, 0), "/two.png: the archive lacks it");
    assert_int_equal(world->images.count, 0);
    snell_world_destroy(world);
}

static void damage_is_refused_with_its_place(void **state) {
    (void)state;
    const char *cases[][2] = {
        {MODEL("", PLAIN, ""), "no <item>"},
        {MODEL("", PLAIN, "<item objectid='2'/>"), "it lacks object 2"},
        {MODEL("", PLAIN PLAIN, ITEM), "line 2: two resources have the id 1"},
        {MODEL("", PLAIN, "<item objectid='1' transform='1 0 0'/>"), ROOT ": line 3: transform="},
        {MODEL("", PLAIN, "<item objectid='1' p:path='/lost.model'/>"), "lacks the model"},
        {MODEL("", PLAIN, "<item>"), "\"objectid\" is missing"},
        {MODEL("", PLAIN "<object id='2'>", ITEM), "its XML is damaged: mismatched tag"},
        {MODEL("", "<object id='1'><mesh><vertices><vertex x='1,5' y='0' z='0'/>", ""),
         "x=\"1,5\""},
        {MODEL("", "<object id='1'><mesh><triangles><triangle v1='0' v2='0' v3='0'/>", ""),
         "triangle 0 uses vertex 0, but there are 0"},
        {MODEL("",
               "<object id='1'><components><component objectid='2'/></components></object>"
               "<object id='2'><components><component objectid='1'/></components></object>",
               ITEM),
         "object 1 is a component of itself"},
        {"<!DOCTYPE model [<!ENTITY a 'aaaa'><!ENTITY b '&a;&a;'>]><model>&b;</model>", "DOCTYPE"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        SAVE(ROOT, cases[i][0]);
        assert_bad_file("a.3mf", cases[i][1]);
    }
    SAVE(ROOT,
         MODEL("xmlns:b='http://example.org/beamlattice' requiredextensions='m b'", PLAIN, ITEM));
    snell_world *world = NULL;
    assert_refused(snell_world_load("a.3mf", NULL, &world), SNELL_UNSUPPORTED, "beamlattice");
    assert_bad_text("text.3mf", "solid", "not 3MF");

    SAVE(ROOT, MODEL("", PLAIN, ITEM));
    size_t size = 0;
    char *bytes = read_bytes("a.3mf", &size);
    save_bytes("cut.3mf", bytes, size - 30);
    assert_bad_file("cut.3mf", "cut short");
    bytes[size - 22 - 46 - strlen(ROOT) + 16] ^= 1; /* its checksum in the directory */
    save_bytes("changed.3mf", bytes, size);
    assert_bad_file("changed.3mf", "CRC");
    free(bytes);
}

/* The middle is a format that gets each index in turn, and then the next index twice. */
static void assert_over_limit(const char *start, const char *middle, size_t count, const char *end,
                              const char *message) {
    snl_bytes text = {0};
    zip_put(&text, start, strlen(start));
    for (size_t i = 1; i <= count; i++) {
        char line[256];
        zip_put(&text, line, (size_t)snprintf(line, sizeof line, middle, i, i + 1, i + 1));
    }
    zip_put(&text, end, strlen(end) + 1);
    SAVE(ROOT, text.items);
    free(text.items);
    snell_world *world = NULL;
    assert_refused(snell_world_load("a.3mf", NULL, &world), SNELL_OVER_LIMIT, message);
}

#define SPACES "                                                  "
#define END "</resources><build>" ITEM "</build></model>"

static void a_small_file_cannot_take_much_time_or_memory(void **state) {
    (void)state;
    assert_over_limit("<model>", SPACES SPACES SPACES SPACES, 110000, "</model>", "inflates");
    assert_over_limit("<model name='", SPACES SPACES, 50000, "'/>", "a tag is longer");
    assert_over_limit("<model>", "<a>", 100, "", "nest more than 64");
    assert_over_limit("<model><resources>",
                      "<object id='%zu'><components><component objectid='%zu'/><component "
                      "objectid='%zu'/></components></object>",
                      60, "<object id='61'/>" END, "copies");
    assert_over_limit(
        "<model><resources>",
        "<object id='%zu'><components><component objectid='%zu'/></components></object>", 300, END,
        "nest more than 256");
}

static void the_public_samples_have_the_triangles_that_trimesh_finds(void **state) {
    (void)state;
    need_3mf();
    char *table = read_bytes(data_path("formats/3mf/counts.tsv"), NULL);
    size_t rows = 0;
    for (char *line = strchr(table, '\n'); line && line[1]; line = strchr(line + 1, '\n'), rows++) {
        const int length = (int)strcspn(line + 1, "\t");
        char path[256];
        (void)snprintf(path, sizeof path, "formats/3mf/%.*s", length, line + 1);
        snell_world *world = load_file(data_path(path));
        assert_int_equal(world->triangle_count, strtoul(line + 1 + length, NULL, 10));
        snell_world_destroy(world);
    }
    assert_true(rows >= 3);
    free(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(components_and_items_multiply_their_matrices),
        cmocka_unit_test(each_part_has_its_own_ids_and_unit),
        cmocka_unit_test(slicers_give_names_and_mark_what_is_not_printed),
        cmocka_unit_test(triangles_override_their_objects_colour),
        cmocka_unit_test(textures_come_from_the_archive),
        cmocka_unit_test(damage_is_refused_with_its_place),
        cmocka_unit_test(a_small_file_cannot_take_much_time_or_memory),
        cmocka_unit_test(the_public_samples_have_the_triangles_that_trimesh_finds),
    };
    return run_test_array(tests);
}
