/* No light gets into a closed room, however coarse the floats are where it stands. */
#include "render/studio.h"

enum { SIDE = 96 };

#define CUBE_MESH                                                                                  \
    "'vertices': [[-1,-1,-1], [1,-1,-1], [1,1,-1], [-1,1,-1], [-1,-1,1], [1,-1,1], [1,1,1], "      \
    "[-1,1,1]],"                                                                                   \
    "'triangles': [[0,2,1], [0,3,2], [4,5,6], [4,6,7], [0,1,5], [0,5,4], [1,2,6], [1,6,5],"        \
    "[2,3,7], [2,7,6], [3,0,4], [3,4,7]]"

/* The other model has more triangles, so it draws the renderer's own origin away from the room. */
static size_t count_lit_pixels(const char *walls, const char *turn, snell_integrator integrator) {
    snell_world *world =
        scene("{'camera': {'eye': [0, 0, 0], 'at': [1, 1, 1], 'fov': 100},"
              "'sky': {'radiance': 1, 'ambient': 0},"
              "'lights': [{'direction': [1, -2, 1]}, {'direction': [-1, 2, -1]}],"
              "'materials': {'wall': {'type': 'plastic', 'color': 0.9, 'roughness': 0}},"
              "'objects': [{%s, 'material': 'wall', 'rotate': %s},"
              "{" CUBE_MESH ", 'translate': [2000, 2000, 2000]},"
              "{" CUBE_MESH ", 'translate': [2000, 2000, 2003]}]}",
              walls, turn);
    const snell_render_options options = {.integrator = integrator, .samples = 4};
    const shot taken = shoot(world, SIDE, SIDE, options);
    assert_true(taken.stats.camera_hits >= (uint64_t)SIDE * SIDE);
    size_t lit = 0;
    for (size_t i = 0; i < (size_t)SIDE * SIDE; i++) {
        lit += taken.pixels[i].red != 0;
    }
    free(taken.pixels);
    return lit;
}

static void a_sealed_room_stays_dark_beside_a_distant_model(void **state) {
    (void)state;
    const char *const walls[] = {CUBE_MESH, "'lower': [-1, -1, -1], 'upper': [1, 1, 1]"};
    const char *const turns[] = {"[0, 0, 0]", "[20, 30, 40]"};
    for (int i = 0; i < 8; i++) {
        const snell_integrator integrator = i < 4 ? SNELL_WHITTED : SNELL_PATH;
        assert_int_equal(count_lit_pixels(walls[i % 2], turns[i / 2 % 2], integrator), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sealed_room_stays_dark_beside_a_distant_model),
    };
    return run_test_array(tests);
}
