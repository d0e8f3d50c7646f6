/* The formats that go through Assimp. */
#include "render/studio.h"

static void off_polygons_become_triangles(void **state) {
    (void)state;
    need_assimp();
    snell_world *world = load_text(
        "roof.OFF", "OFF\n5 2 0\n0 0 0\n2 0 0\n2 1 0\n0 1 0\n1 3 0.5\n4 0 1 2 3\n3 3 2 4\n");
    const snell_world_info info = snell_world_describe(world);
    assert_true(info.triangles == 3 && info.upper[1] == 3 && info.upper[2] == 0.5);
    snell_world_destroy(world);
    assert_bad_text("bad.off", "OFF\n", "Assimp cannot read it");
}

static void collada_keeps_its_nodes_colours_and_textures(void **state) {
    (void)state;
    need_assimp();
    need_stb();
    save_png("two.png", 1, 2, (const uint8_t[]){255, 0, 0, 255, 0, 0, 255, 255});
    save_scene(
        "flag.dae",
        "<?xml version='1.0'?><COLLADA xmlns='http://www.collada.org/2005/11/COLLADASchema' "
        "version='1.4.1'>"
        "<library_images><image id='i'><init_from>two.png</init_from></image></library_images>"
        "<library_effects><effect id='e'><profile_COMMON><technique "
        "sid='t'><lambert><diffuse><texture texture='i' texcoord='UV'/></diffuse>"
        "</lambert></technique></profile_COMMON></effect></library_effects>"
        "<library_materials><material id='m' name='cloth'><instance_effect "
        "url='#e'/></material></library_materials>"
        "<library_geometries><geometry id='g'><mesh><source id='p'><float_array id='pa' "
        "count='12'>0 0 0 1 0 0 1 1 0 0 1 0</float_array>"
        "<technique_common><accessor source='#pa' count='4' stride='3'><param name='X' "
        "type='float'/><param name='Y' type='float'/>"
        "<param name='Z' type='float'/></accessor></technique_common></source><source "
        "id='u'><float_array id='ua' count='8'>0 0 1 0 1 1 0 1</float_array>"
        "<technique_common><accessor source='#ua' count='4' stride='2'><param name='S' "
        "type='float'/><param name='T' type='float'/></accessor>"
        "</technique_common></source><vertices id='v'><input semantic='POSITION' "
        "source='#p'/></vertices>"
        "<triangles count='2' material='s'><input semantic='VERTEX' source='#v' offset='0'/><input "
        "semantic='TEXCOORD' source='#u' offset='0'/>"
        "<p>0 1 2 0 2 "
        "3</p></triangles></mesh></geometry></"
        "library_geometries><library_visual_scenes><visual_scene id='w'>"
        "<node id='flag' name='flag'><translate>5 0 0</translate><instance_geometry "
        "url='#g'><bind_material><technique_common>"
        "<instance_material symbol='s' "
        "target='#m'/></technique_common></bind_material></instance_geometry></node></visual_scene>"
        "</library_visual_scenes><scene><instance_visual_scene url='#w'/></scene></COLLADA>");
    snell_world *world = scene("{'camera': {'eye': [5.5, 0.5, 1], 'at': [5.5, 0.5, 0], 'height': "
                               "1}, 'sky': 1, 'objects': [{'file': 'flag.dae'}]}");
    assert_string_equal(snell_world_object_name(world, 0), "flag");
    assert_string_equal(snell_world_material_name(world, 1), "cloth");
    shot taken = shoot(world, 1, 2, (snell_render_options){0});
    assert_color(taken.pixels[0], 1, 0, 0.1, 0.2);
    assert_color(taken.pixels[1], 0.1, 0, 1, 0.2);
    free(taken.pixels);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(off_polygons_become_triangles),
        cmocka_unit_test(collada_keeps_its_nodes_colours_and_textures),
    };
    return run_test_array(tests);
}
