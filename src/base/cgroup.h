/* The CPU quota that Linux's control groups, versions 1 and 2, put on a process. */
#ifndef SNELL_BASE_CGROUP_H
#define SNELL_BASE_CGROUP_H

/* The least quota of the process's group and of the groups above it, in cores and rounded up;
 * UINT_MAX if there is none. It takes the paths of /proc/self/cgroup and /proc/self/mountinfo, and
 * exists only on Linux. */
unsigned snl_cgroup_cpu_quota(const char *groups_path, const char *mounts_path);

#endif
