/* Number parsing, against the C library's. */
#include "io/text/number.h"
#include "render/studio.h"
#include "support/random.h"

#include <locale.h>

static void assert_as_strtod(const char *text) {
    char *expected_end = NULL;
    double expected = strtod(text, &expected_end);
    double actual = NAN;
    assert_ptr_equal(snl_parse_double(text, '.', &actual), expected_end);
    assert_same_bits(actual, expected);
}

static void ordinary_and_hard_forms_round_correctly(void **state) {
    (void)state;
    const char *texts[] = {"1e-3",
                           "+.5",
                           "1.",
                           "-0",
                           "1E+2 ",
                           "0.1/",
                           "5400000.1",
                           "007",
                           "1e22",
                           "1e23",
                           "9007199254740993",
                           "9007199254740993.0000000000000000000000001",
                           "18446744073709551617",
                           "4.9e-324",
                           "2.4e-324",
                           "2.2250738585072011e-308",
                           "1.7976931348623159e308",
                           "1e99999999999999999999",
                           "0e99999999999999999999",
                           "0.000000000000000000000000000001",
                           "-inf",
                           "Infinity"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        assert_as_strtod(texts[i]);
    }
    char tie[2000];
    (void)snprintf(tie, sizeof tie, "9007199254740993.%01500d", 1);
    assert_as_strtod(tie);
}

static void random_numbers_round_correctly(void **state) {
    (void)state;
    rng random = {3};
    for (int i = 0; i < 100000; i++) {
        double value = random_between(&random, -1, 1);
        value *= pow(10, random_integer(&random, -30, 30));
        char text[80];
        (void)snprintf(text, sizeof text, i % 2 ? "%.*g" : "%.*f", random_integer(&random, 1, 21),
                       value);
        assert_as_strtod(text);
    }
}

static void other_words_are_not_numbers(void **state) {
    (void)state;
    const char *others[] = {"", ".", "-", "e5", "1e", "1e+", "i", "na", "x1"};
    const char *not_finite[] = {"nan", "-nan(ind)", "1.#QNAN0", "-1.#IND00", "1.#INF"};
    double value = 0;
    for (size_t i = 0; i < COUNT(others); i++) {
        assert_null(snl_parse_double(others[i], '.', &value));
    }
    for (size_t i = 0; i < COUNT(not_finite); i++) {
        assert_string_equal(snl_parse_double(not_finite[i], '.', &value), "");
        assert_false(isfinite(value));
    }
}

static void commas_and_fortran_exponents_round_alike(void **state) {
    (void)state;
    const char *cases[][2] = {{"-1,5", "-1.5"},
                              {"0,1D+01", "1"},
                              {"2,5d-3", "0.0025"},
                              {"5400000,130000000000000000001", "5400000.130000000000000000001"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        double value = 0;
        assert_string_equal(snl_parse_double(cases[i][0], ',', &value), "");
        assert_same_bits(value, strtod(cases[i][1], NULL));
    }
}

static void utf16_is_refused_by_name_in_every_text_format(void **state) {
    (void)state;
    const char *files[][2] = {{"a.obj", "v 0 0 0"}, {"a.ply", "ply"},     {"a.stl", "solid"},
                              {"a.off", "OFF"},     {"a.nff", "b 0 0 0"}, {"a.gltf", "{}"}};
    for (size_t i = 0; i < 4 * COUNT(files); i++) {
        const bool big_endian = i & 1;
        const size_t mark = i & 2;
        const char *text = files[i / 4][1];
        char bytes[200] = {0};
        memcpy(bytes, big_endian ? "\xfe\xff" : "\xff\xfe", mark);
        for (size_t j = 0; mark + 2 * j < sizeof bytes; j++) {
            bytes[mark + 2 * j + big_endian] = (char)(j < strlen(text) ? text[j] : ' ');
        }
        save_bytes(files[i / 4][0], bytes, sizeof bytes);
        /* Without a byte-order mark nothing says what the bytes are, so any refusal will do. */
        assert_bad_file(files[i / 4][0], mark ? "UTF-16" : "");
    }
}

static void a_decimal_comma_in_the_locale_changes_nothing(void **state) {
    (void)state;
    save_text("comma.def",
              "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n");
    save_text("comma.map", "<code_set_name> ANSI_X3.4-1968\nCHARMAP\n<U002C> \\x2c\nEND CHARMAP\n");
    /* It complains of the categories that are missing, and writes the one that is there. */
    /* NOLINTNEXTLINE(cert-env33-c): the test's own words */
    int status = system("localedef -c -f ./comma.map -i ./comma.def ./comma >log 2>&1");
    if (status == -1 || setenv("LOCPATH", ".", 1) != 0 || !setlocale(LC_NUMERIC, "comma")) {
        skip_because("localedef cannot make a locale here");
    }
    double by_locale = strtod("0,5", NULL);
    save_text("long.obj", "v 0 0 0\nv 1.5 0 0\nv 0 0.12345678901234567890123 0\nf 1 2 3\n");
    save_scene("comma.json", "{'objects': [{'file': 'long.obj', 'scale': [0.5, 1, 1]}]}");
    snell_world *world = load_file("comma.json");
    assert_non_null(setlocale(LC_NUMERIC, "C"));
    assert_same_bits(by_locale, 0.5);
    assert_same_bits(snell_world_describe(world).upper[0], 0.75);
    assert_same_bits(snell_world_describe(world).upper[1], 0.12345678901234567890123);
    snell_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_and_hard_forms_round_correctly),
        cmocka_unit_test(random_numbers_round_correctly),
        cmocka_unit_test(other_words_are_not_numbers),
        cmocka_unit_test(commas_and_fortran_exponents_round_alike),
        cmocka_unit_test(utf16_is_refused_by_name_in_every_text_format),
        cmocka_unit_test(a_decimal_comma_in_the_locale_changes_nothing),
    };
    return run_test_array(tests);
}
