/* Small files as real programs write them. Each row of cases/right_values.tsv names one and states,
 * in words, what must be true of it. */
#include "format/models.h"

#define CASES SNELL_SOURCE_DIR "/tests/format/cases/"

/* Whether the text begins like the pattern, in which each # stands for a number to take. */
static bool match(const char *text, const char *pattern, double *numbers) {
    for (; *pattern; pattern++) {
        if (*pattern == '#') {
            char *end = NULL;
            *numbers++ = strtod(text, &end);
            if (end == text) {
                return false;
            }
            text = end;
        } else if (*text++ != *pattern) {
            return false;
        }
    }
    return true;
}

static void check_miss(const snell_world *world, const double xy[2]) {
    snell_scene *built = NULL;
    assert_ok(snell_world_build_scene(world, NULL, &built));
    const snell_ray ray = {{(float)xy[0], (float)xy[1], 10}, 0, {0, 0, -1}, INFINITY};
    snell_hit hit;
    assert_int_equal(snell_trace(built, &ray, &hit, 1, NULL), SNELL_OK);
    assert_int_equal(hit.geometry, SNELL_NONE);
    snell_scene_destroy(built);
}

static double srgb_code(double linear) {
    return 255 * (linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055);
}

static void check_color(const char *path, double z, const double right[3]) {
    const pixel_color seen = albedo_at(path, 0.3, -0.2, z);
    assert_near(srgb_code(seen.red), right[0], 0.5);
    assert_near(srgb_code(seen.green), right[1], 0.5);
    assert_near(srgb_code(seen.blue), right[2], 0.5);
}

static void check_claim(const char *path, const snell_world *world, const char *claim) {
    const snell_world_info info = snell_world_describe(world);
    double numbers[3] = {0};
    if (match(claim, "# triangles", numbers)) {
        assert_int_equal(info.triangles, (size_t)numbers[0]);
    } else if (match(claim, "the upper bound is exactly [#, #, #]", numbers)) {
        for (int axis = 0; axis < 3; axis++) {
            assert_same_bits(info.upper[axis], numbers[axis]);
        }
    } else if (match(claim, "a ray down z through (#, #) misses", numbers)) {
        check_miss(world, numbers);
    } else if (match(claim, "from +z the colour is (#, #, #) in sRGB", numbers)) {
        check_color(path, 3, numbers);
    } else if (match(claim, "from -z the colour is (#, #, #) in sRGB", numbers)) {
        check_color(path, -3, numbers);
    } else {
        assert_true(match(claim, "or else refused", numbers));
    }
}

/* The state is the row, with a zero byte in place of its tab. */
static void check_row(void **state) {
    const char *name = *state;
    char *claims = (char *)*state + strlen(name) + 1;
    if (strstr(name, ".dae")) {
        need_assimp();
    } else if (strstr(name, ".3mf")) {
        need_3mf();
    } else if (strstr(claims, "colour")) {
        need_stb();
    }
    char path[1024];
    (void)snprintf(path, sizeof path, CASES "%s", name);
    snell_world *world = NULL;
    const snell_status status = snell_world_load(path, NULL, &world);
    char words[64];
    const char *refusal = strstr(claims, "refused with a message that holds '");
    if (refusal && status != SNELL_OK) {
        assert_int_equal(sscanf(strchr(refusal, '\''), "'%63[^']", words), 1);
        assert_contains(snell_render_last_error(), words);
        return;
    }
    assert_ok(status);
    for (const char *claim = claims; claim; claim = strchr(claim, ';')) {
        claim += strspn(claim, "; ");
        check_claim(path, world, claim);
    }
    snell_world_destroy(world);
}

int main(void) {
    static char table[1 << 13];
    FILE *file = fopen(CASES "right_values.tsv", "r");
    if (!file || !fread(table, 1, sizeof table - 1, file) || !feof(file) || fclose(file) != 0) {
        return 1;
    }
    struct CMUnitTest tests[64];
    size_t count = 0;
    (void)strtok(table, "\n"); /* the heading */
    for (char *row = NULL; (row = strtok(NULL, "\n"));) {
        if (count == COUNT(tests)) {
            return 1;
        }
        row[strcspn(row, "\t")] = 0;
        tests[count++] = (struct CMUnitTest){row, check_row, .initial_state = row};
    }
    return check_exit_status(_cmocka_run_group_tests("right values", tests, count, NULL, NULL));
}
