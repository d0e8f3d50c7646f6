/* Sheets whose two sides are two faces in one place. */
#include "format/models.h"

#define HEAD "mtllib sides.mtl\nv 0 0 0\nv 1 0 0.1\nv 1 1 0.3\nv 0 1 0.2\n"
#define FRONT "usemtl red\n"
#define BACK "usemtl blue\n"

static void save_materials(void) {
    save_text("sides.mtl", "newmtl red\nKd 1 0 0\nnewmtl blue\nKd 0 0 1\n");
}

static void assert_red_above_and_blue_below(const char *path) {
    const double points[][2] = {{0.5, 0.1}, {0.9, 0.5}, {0.5, 0.9}, {0.1, 0.5}};
    for (size_t i = 0; i < COUNT(points); i++) {
        assert_color(albedo_at(path, points[i][0], points[i][1], 3), 1, 0, 0, 0);
        assert_color(albedo_at(path, points[i][0], points[i][1], -3), 0, 0, 1, 0);
    }
}

static void each_side_shows_the_face_that_looks_that_way(void **state) {
    (void)state;
    save_materials();
    const char *texts[] = {HEAD FRONT "f 1 2 3\nf 1 3 4\n" BACK "f 4 3 1\nf 2 1 3\n",
                           HEAD BACK "f 4 3 2 1\n" FRONT "f 1 2 3 4\n",
                           HEAD BACK "f 4 3 2\nf 4 2 1\n" FRONT "f 1 2 3\nf 1 3 4\n",
                           HEAD FRONT
                           "f 1 2 3 4\no other\nv -0 0 0\nv 0 1 0.2\nv 1 1 0.3\nv 1 0 0.1\n" BACK
                           "f 5 6 7 8\n"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        save_text("sheet.obj", texts[i]);
        assert_red_above_and_blue_below("sheet.obj");
    }
    save_text("sheet.off",
              "OFF 4 2 0\n0 0 0\n1 0 0\n1 1 0\n0 1 0\n4 3 2 1 0 0 0 255\n4 0 1 2 3 255 0 0\n");
    assert_red_above_and_blue_below("sheet.off");
    save_text("front.obj", HEAD FRONT "f 1 2 3 4\n");
    save_text("back.obj", HEAD BACK "f 4 3 2 1\n");
    save_scene("both.json", "{'objects': [{'file': 'back.obj'}, {'file': 'front.obj'}]}");
    assert_red_above_and_blue_below("both.json");
}

static void a_face_without_another_behind_it_shows_from_both_sides(void **state) {
    (void)state;
    save_materials();
    save_text("alone.obj", HEAD FRONT "f 1 2 3\n" BACK "f 1 3 4\nf 4 3 1\n");
    assert_color(albedo_at("alone.obj", 0.9, 0.5, -3), 1, 0, 0, 0);
    save_text("inside_out.obj", "mtllib sides.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n" BACK
                                "f 1 2 3\nf 1 4 2\n" FRONT "f 1 3 4\nf 2 4 3\n");
    assert_color(albedo_at("inside_out.obj", 0.2, 0.2, 3), 1, 0, 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_side_shows_the_face_that_looks_that_way),
        cmocka_unit_test(a_face_without_another_behind_it_shows_from_both_sides),
    };
    return run_test_array(tests);
}
