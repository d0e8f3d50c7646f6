/* The files' formats are in cgroups(7), proc_pid_mountinfo(5), and the kernel's cgroup-v2.rst and
 * sched-bwc.rst. */
#define _GNU_SOURCE /* NOLINT: the C library's own switch for getline and strsep */
#include "base/cgroup.h"

#ifdef __linux__

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct group {
    bool is_version_1;
    char path[PATH_MAX]; /* from the hierarchy's root; empty if the process is in none */
} group;

/* Whether a list with commas has this name. It cuts the list up. */
static bool lists_cpu(char *names) {
    while (names) {
        if (strcmp(strsep(&names, ",\n"), "cpu") == 0) {
            return true;
        }
    }
    return false;
}

/* Each line is id:controllers:path. A controller belongs to version 2, whose line lists none,
 * unless a hierarchy of version 1 has it. */
static void find_group(const char *groups_path, group *found) {
    FILE *file = fopen(groups_path, "re");
    char *line = NULL;
    size_t room = 0;
    while (file && !found->is_version_1 && getline(&line, &room, file) > 0) {
        char *rest = line;
        (void)strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const bool is_version_2 = rest && !*controllers;
        if (is_version_2 || (rest && lists_cpu(controllers))) {
            found->is_version_1 = !is_version_2;
            (void)snprintf(found->path, sizeof found->path, "%s", strsep(&rest, "\n"));
        }
    }
    free(line);
    if (file) {
        (void)fclose(file);
    }
}

/* The first two numbers in a group's file. A word, such as "max", or a missing file gives zeros. */
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
    char path[PATH_MAX];
    char text[64] = "";
    const bool fits = snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path;
    FILE *file = fits ? fopen(path, "re") : NULL;
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = 0;
        (void)fclose(file);
    }
    char *end = NULL;
    numbers[0] = strtoll(text, &end, 10);
    numbers[1] = strtoll(end, NULL, 10);
}

static unsigned quota_of(const char *folder, bool is_version_1) {
    long long numbers[2];
    read_numbers(folder, is_version_1 ? "cpu.cfs_quota_us" : "cpu.max", numbers);
    const long long quota = numbers[0];
    if (is_version_1) {
        read_numbers(folder, "cpu.cfs_period_us", numbers);
    }
    const long long period = numbers[is_version_1 ? 0 : 1];
    const long long cores = quota > 0 && period > 0 ? (quota - 1) / period + 1 : UINT_MAX;
    return cores < UINT_MAX ? (unsigned)cores : UINT_MAX;
}

/* A space or a backslash in a mount's path is written as a backslash and three octal digits. */
static void unescape(char *text) {
    char *target = text;
    while (*text) {
        if (*text == '\\' && strspn(text + 1, "01234567") >= 3) {
            *target++ = (char)((text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0'));
            text += 4;
        } else {
            *target++ = *text++;
        }
    }
    *target = 0;
}

/* A mount shows the hierarchy from the group `root` down: in a container that is often the
 * container's own group. */
static unsigned quota_under(const char *mount_point, const char *root, const group *own) {
    const size_t shared = strcmp(root, "/") == 0 ? 0 : strlen(root);
    char folder[PATH_MAX];
    if (strncmp(own->path, root, shared) != 0 || (own->path[shared] && own->path[shared] != '/') ||
        snprintf(folder, sizeof folder, "%s%s", mount_point, own->path + shared) >=
            (int)sizeof folder) {
        return UINT_MAX;
    }
    unsigned least = UINT_MAX;
    for (char *end = strchr(folder, 0); end; end = strrchr(folder + strlen(mount_point), '/')) {
        *end = 0;
        const unsigned quota = quota_of(folder, own->is_version_1);
        least = quota < least ? quota : least;
    }
    return least;
}

/* The line has three numbers, the root, the mount point and options; and after a dash the type, the
 * source and the file system's own options. */
static unsigned quota_in_mount(char *line, const group *own) {
    char *tail = strstr(line, " - ");
    if (!tail) {
        return UINT_MAX;
    }
    *tail = 0;
    tail += strlen(" - ");
    const char *type = strsep(&tail, " ");
    (void)strsep(&tail, " ");
    for (int i = 0; i < 3; i++) {
        (void)strsep(&line, " ");
    }
    char *root = strsep(&line, " ");
    char *mount_point = strsep(&line, " ");
    if (!mount_point || strcmp(type, own->is_version_1 ? "cgroup" : "cgroup2") != 0 ||
        (own->is_version_1 && !lists_cpu(tail))) {
        return UINT_MAX;
    }
    unescape(root);
    unescape(mount_point);
    return quota_under(mount_point, root, own);
}

unsigned snl_cgroup_cpu_quota(const char *groups_path, const char *mounts_path) {
    group own = {0};
    find_group(groups_path, &own);
    FILE *file = own.path[0] ? fopen(mounts_path, "re") : NULL;
    if (!file) {
        return UINT_MAX;
    }
    unsigned least = UINT_MAX;
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, file) > 0) {
        const unsigned quota = quota_in_mount(line, &own);
        least = quota < least ? quota : least;
    }
    free(line);
    (void)fclose(file);
    return least;
}

#endif
