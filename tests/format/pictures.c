/* Writing pictures, whole or not at all. */
#include "render/studio.h"
#include "support/random.h"

#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static snell_picture noise(uint32_t width, uint32_t height) {
    rng random = {width};
    uint8_t *bytes = must_allocate((size_t)width * height, 3);
    for (size_t i = 0; i < (size_t)3 * width * height; i++) {
        bytes[i] = (uint8_t)(i / 5000 % 2 ? i / 9 : random_bits(&random));
    }
    enter_scratch_folder();
    return (snell_picture){bytes, width, height, .format = SNELL_RGB_SRGB8};
}

static void libpng_reads_back_every_byte(void **state) {
    (void)state;
    const uint32_t sizes[][2] = {{1, 1}, {333, 401}, {50000, 3}, {2, 30000}};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        snell_picture picture = noise(sizes[i][0], sizes[i][1]);
        assert_ok(snell_write_picture("one.png", &picture, &(snell_write_options){.threads = 1}));
        assert_ok(snell_write_picture("five.PNG", &picture, &(snell_write_options){.threads = 5}));
        uint8_t *pixels = read_png("five.PNG", picture.width, picture.height);
        assert_memory_equal(pixels, picture.pixels, (size_t)3 * picture.width * picture.height);
        size_t size = 0;
        char *one = read_bytes("one.png", &size);
        char *five = read_bytes("five.PNG", NULL);
        assert_memory_equal(one, five, size);
        free(one);
        free(five);
        free(pixels);
        free(picture.pixels);
    }
}

/* One row, so that the filter changes nothing. Frees the bytes. */
static void assert_row_survives(uint8_t *bytes, size_t size) {
    snell_picture picture = {bytes, (uint32_t)(size / 3), 1, .format = SNELL_RGB_SRGB8};
    enter_scratch_folder();
    assert_ok(snell_write_picture("row.png", &picture, NULL));
    uint8_t *pixels = read_png("row.png", picture.width, 1);
    assert_memory_equal(pixels, bytes, size / 3 * 3);
    free(pixels);
    free(bytes);
}

static void runs_of_every_length_survive(void **state) {
    (void)state;
    uint8_t *bytes = must_allocate(SNELL_MAX_PICTURE_SIDE, 3);
    size_t size = 0;
    for (size_t length = 1; length <= 600; size += length++) {
        memset(bytes + size, (int)(length * 7), length);
    }
    assert_row_survives(bytes, size);
    size_t packed = 0;
    free(read_bytes("row.png", &packed));
    assert_true(packed < size / 50);
}

/* Counts that double would give the rarest bytes codes of 17 bits, and deflate allows 15. */
static void rare_bytes_get_codes_that_fit(void **state) {
    (void)state;
    const size_t size = (size_t)3 * SNELL_MAX_PICTURE_SIDE;
    uint8_t *bytes = must_allocate(size, 1);
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)(100 + __builtin_ctz((unsigned)i + 1));
    }
    assert_row_survives(bytes, size);
}

static void floats_are_exposed_in_png_and_untouched_in_pfm(void **state) {
    (void)state;
    enter_scratch_folder();
    float rows[2][4] = {{1, 0.36F, 0, 9}, {8, 0, 1, 9}};
    snell_picture picture = {rows, 1, 2, .row_stride = sizeof rows[0], .exposure = -1};
    assert_ok(snell_write_picture("a.png", &picture, NULL));
    uint8_t *pixels = read_png("a.png", 1, 2);
    assert_memory_equal(pixels, ((uint8_t[]){188, 118, 0, 255, 0, 188}), 6);
    free(pixels);

    assert_ok(snell_write_picture("a.pfm", &picture, NULL));
    size_t size = 0;
    char *bytes = read_bytes("a.pfm", &size);
    assert_int_equal(size, 12 + 24);
    assert_memory_equal(bytes, "PF\n1 2\n-1.0\n", 12);
    assert_memory_equal(bytes + 12, ((float[]){8, 0, 1, 1, 0.36F, 0}), 24);
    free(bytes);
}

static void assert_holds(const char *name, const char *expected) {
    char *text = read_bytes(name, NULL);
    assert_string_equal(text, expected);
    free(text);
    glob_t drafts;
    assert_int_equal(glob(".snell*", 0, NULL, &drafts), GLOB_NOMATCH);
    globfree(&drafts);
}

static void a_full_disk_leaves_the_earlier_file(void **state) {
    (void)state;
    snell_picture picture = noise(200, 200);
    save_text("kept.png", "earlier");
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max}), 0);
    snell_status status = snell_write_picture("kept.png", &picture, NULL);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_refused(status, SNELL_IO_FAILED, "kept.png: cannot write it");
    assert_holds("kept.png", "earlier");
    free(picture.pixels);
}

static void *close_after_a_byte(void *path) {
    FILE *pipe = fopen(path, "rb");
    if (pipe) {
        (void)getc(pipe);
        (void)fclose(pipe);
    }
    return NULL;
}

static void a_closed_pipe_is_an_error_and_no_signal(void **state) {
    (void)state;
    static char bytes[1 << 21];
    pthread_t reader;
    enter_scratch_folder();
    assert_true(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_int_equal(pthread_create(&reader, NULL, close_after_a_byte, "pipe"), 0);
    assert_refused(snell_write_file("pipe", bytes, sizeof bytes), SNELL_IO_FAILED, "Broken pipe");
    assert_int_equal(pthread_join(reader, NULL), 0);
}

static void paths_are_checked_without_a_trace(void **state) {
    (void)state;
    save_text("there.png", "earlier");
    assert_int_equal(mkdir("folder.png", 0700), 0);
    assert_ok(snell_check_writable("there.png"));
    assert_ok(snell_check_writable("new.png"));
    assert_int_not_equal(access("new.png", F_OK), 0);
    assert_refused(snell_check_writable("nowhere/a.png"), SNELL_IO_FAILED, "nowhere/a.png");
    assert_refused(snell_check_writable("folder.png"), SNELL_IO_FAILED, "folder.png");
    assert_refused(snell_check_writable("there.png/a.png"), SNELL_IO_FAILED, "there.png/a.png");
    assert_holds("there.png", "earlier");
    snell_pixel_format format;
    assert_refused(snell_picture_file_format("a.gif", false, &format), SNELL_UNSUPPORTED,
                   "only .png, .jpg");
}

static void a_link_and_permissions_survive_a_rewrite(void **state) {
    (void)state;
    save_text("target", "earlier");
    assert_int_equal(chmod("target", 0600), 0);
    assert_int_equal(symlink("target", "link"), 0);
    assert_ok(snell_write_file("link", "later", 5));
    assert_holds("target", "later");
    struct stat status;
    assert_int_equal(stat("target", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libpng_reads_back_every_byte),
        cmocka_unit_test(runs_of_every_length_survive),
        cmocka_unit_test(rare_bytes_get_codes_that_fit),
        cmocka_unit_test(floats_are_exposed_in_png_and_untouched_in_pfm),
        cmocka_unit_test(a_full_disk_leaves_the_earlier_file),
        cmocka_unit_test(a_closed_pipe_is_an_error_and_no_signal),
        cmocka_unit_test(paths_are_checked_without_a_trace),
        cmocka_unit_test(a_link_and_permissions_survive_a_rewrite),
    };
    return run_test_array(tests);
}
