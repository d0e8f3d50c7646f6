/* "Every core" under a container's CPU quota. The linker's --wrap gives the library mock files, a
 * mock clock and 64 cores. */
#define _GNU_SOURCE /* NOLINT: the C library's own switch for cpu_set_t */
#include "base/parallel.h"
#include "support/check.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { CORES = 64 };

static const char *const *files; /* pairs of a path and its text, and then NULL */
static time_t now;
static int files_opened;

FILE *mock_fopen(const char *path, const char *mode) __asm__("__wrap_fopen");
FILE *mock_fopen(const char *path, const char *mode) {
    (void)mode;
    files_opened++;
    for (const char *const *file = files; *file; file += 2) {
        if (strcmp(file[0], path) == 0) {
            return fmemopen((void *)file[1], strlen(file[1]), "r");
        }
    }
    return NULL;
}

time_t mock_time(time_t *unused) __asm__("__wrap_time");
time_t mock_time(time_t *unused) { /* NOLINT(readability-non-const-parameter): as in time.h */
    (void)unused;
    return now;
}

int mock_affinity(pid_t process, size_t size, cpu_set_t *cores) __asm__("__wrap_sched_getaffinity");
int mock_affinity(pid_t process, size_t size, cpu_set_t *cores) {
    (void)process;
    memset(cores, 0, size);
    memset(cores, 0xFF, CORES / 8);
    return 0;
}

static unsigned workers(unsigned threads) {
    return snl_choose_workers(threads, 1000, NULL, NULL).count;
}

static unsigned every_core(const char *const *mock_files) {
    files = mock_files;
    now++;
    return workers(0);
}

#define EVERY_CORE(groups, mounts, ...)                                                            \
    every_core((const char *[]){"/proc/self/cgroup", groups, "/proc/self/mountinfo", mounts,       \
                                __VA_ARGS__, NULL})

static const char VERSION_2[] =
    "21 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
    "30 21 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

static void version_2_is_rounded_up_to_whole_cores(void **state) {
    (void)state;
    static const struct {
        const char *text;
        unsigned cores;
    } cases[] = {{"200000 100000\n", 2},  {"250000 100000\n", 3},
                 {"1000 100000\n", 1},    {"200000 50000\n", 4},
                 {"max 100000\n", CORES}, {"9000000 100000\n", CORES},
                 {"200000 0\n", CORES},   {"99999999999999999999 1\n", CORES}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_int_equal(EVERY_CORE("0::/\n", VERSION_2, "/sys/fs/cgroup/cpu.max", cases[i].text),
                         cases[i].cores);
    }
}

static void the_least_quota_of_nested_groups_counts(void **state) {
    (void)state;
    const char *quotas[] = {"300000 100000\n", "max 100000\n", "800000 100000\n"};
    for (size_t i = 0; i < COUNT(quotas); i++) {
        assert_int_equal(EVERY_CORE("0::/pods/a:b c\n", VERSION_2, "/sys/fs/cgroup/cpu.max",
                                    quotas[i], "/sys/fs/cgroup/pods/cpu.max", quotas[(i + 1) % 3],
                                    "/sys/fs/cgroup/pods/a:b c/cpu.max", quotas[(i + 2) % 3],
                                    "/sys/fs/cpu.max", "100000 100000\n"),
                         3);
    }
}

static const char VERSION_1[] =
    "31 21 0:27 / /set rw - cgroup cgroup rw,cpuset\n"
    "32 21 0:28 /docker/1 /my\\040cpu ro master:9 - cgroup cgroup rw,cpu,cpuacct\n"
    "33 21 0:29 / /unified rw - cgroup2 cgroup2 rw\n";

static unsigned in_version_1(const char *groups, const char *outer, const char *inner) {
    return EVERY_CORE(groups, VERSION_1, "/my cpu/cpu.cfs_quota_us", outer,
                      "/my cpu/cpu.cfs_period_us", "100000\n", "/my cpu/job/cpu.cfs_quota_us",
                      inner, "/my cpu/job/cpu.cfs_period_us", "10000\n", "/set/cpu.cfs_quota_us",
                      "1000\n", "/set/cpu.cfs_period_us", "1000\n");
}

static void version_1_is_found_where_it_is_mounted(void **state) {
    (void)state;
    const char *groups = "5:cpuset:/\n4:cpu,cpuacct:/docker/1/job\n0::/\n";
    assert_int_equal(in_version_1(groups, "500000\n", "-1\n"), 5);
    assert_int_equal(in_version_1(groups, "500000\n", "15000\n"), 2);
    assert_int_equal(in_version_1(groups, "-1\n", "-1\n"), CORES);
    assert_int_equal(in_version_1("4:cpuacct,cpu:/docker/1\n", "500000\n", "15000\n"), 5);
    assert_int_equal(in_version_1("4:cpu:/docker/12\n", "500000\n", "15000\n"), CORES);
}

static void without_groups_every_core_is_used(void **state) {
    (void)state;
    assert_int_equal(every_core((const char *[]){NULL}), CORES);
    assert_int_equal(EVERY_CORE("x\n:\n0::/\n", " - \n1 - cgroup2\n", NULL), CORES);
}

static void the_files_are_seldom_read_and_a_given_number_stands(void **state) {
    (void)state;
    assert_int_equal(EVERY_CORE("0::/\n", VERSION_2, "/sys/fs/cgroup/cpu.max", "2000 1000\n"), 2);
    files_opened = 0;
    assert_int_equal(workers(0), 2);
    now++;
    assert_int_equal(workers(9), 9);
    assert_int_equal(snl_choose_workers(0, 1, NULL, NULL).count, 1);
    assert_int_equal(files_opened, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_is_rounded_up_to_whole_cores),
        cmocka_unit_test(the_least_quota_of_nested_groups_counts),
        cmocka_unit_test(version_1_is_found_where_it_is_mounted),
        cmocka_unit_test(without_groups_every_core_is_used),
        cmocka_unit_test(the_files_are_seldom_read_and_a_given_number_stands),
    };
    return run_test_array(tests);
}
