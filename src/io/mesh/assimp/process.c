#define _GNU_SOURCE /* NOLINT: for memfd_create and POSIX_SPAWN_SETSID */
#include "io/mesh/assimp/process.h"

#include "io/mesh/assimp/protocol.h"
#include "io/plugin.h"

enum { MEGABYTE = 1000000 };

snl_assimp_limits snl_assimp_limits_for(uint64_t file_size) {
    return (snl_assimp_limits){10 + 5 * file_size / MEGABYTE, 1000 * MEGABYTE + 200 * file_size};
}

#ifdef SNELL_ASSIMP_PROGRAM

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U
#endif

__asm__(".pushsection .rodata\n"
        ".globl snl_assimp_program, snl_assimp_program_end\n"
        ".hidden snl_assimp_program, snl_assimp_program_end\n"
        "snl_assimp_program:\n"
        ".incbin \"" SNELL_ASSIMP_PROGRAM "\"\n"
        "snl_assimp_program_end:\n"
        ".popsection");
extern const char snl_assimp_program[], snl_assimp_program_end[];

struct snl_assimp {
    pid_t pid; /* 0: there is no child, or it has been reaped */
    int socket;
    bool has_started; /* so a failure from now on is the file's doing */
    int fatal_signal; /* 0 if unknown, as when the caller reaps its children itself */
    snl_assimp_limits limits;
    bool machine_limits_memory;
    double processor_seconds, idle_seconds;
};

/* ---- Starting and stopping ---- */

static snell_status refuse_start(const char *step, int error) {
    char reason[256];
    return error == ENOMEM ? SNL_REFUSE_MEMORY()
                           : SNL_REFUSE(SNELL_IO_FAILED,
                                        "it needs Assimp, whose process cannot be started: %s: %s",
                                        step, strerror_r(error, reason, sizeof reason));
}

static uint64_t own_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

/* Copies the program to a file in memory. The caller closes that even after a failure. */
static snell_status unpack_program(int *program) {
    const size_t size = (uintptr_t)snl_assimp_program_end - (uintptr_t)snl_assimp_program;
    if (size > own_limit(RLIMIT_FSIZE)) {
        return refuse_start("write", EFBIG); /* the attempt would raise SIGXFSZ */
    }
    /* Linux may require MFD_EXEC since 6.3, and rejects it before. */
    int file = memfd_create("snell-assimp", MFD_CLOEXEC | MFD_EXEC);
    file = file < 0 && errno == EINVAL ? memfd_create("snell-assimp", MFD_CLOEXEC) : file;
    if (file < 0) {
        return refuse_start("memfd_create", errno);
    }
    /* If the caller has closed a standard stream, the file has its number, which the child needs.
     */
    *program = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int error = errno;
    close(file);
    if (*program < 0) {
        return refuse_start("fcntl", error);
    }
    for (size_t done = 0; done < size;) {
        const ssize_t count = write(*program, snl_assimp_program + done, size - done);
        if (count < 0 && errno != EINTR) {
            return refuse_start("write", errno);
        }
        done += count < 0 ? 0 : (size_t)count;
    }
    return SNELL_OK;
}

/* The child gets a session of its own, so that it has no terminal and misses the signals that are
 * meant for the caller. Returns an errno value. */
static int prepare_spawn(int socket, posix_spawn_file_actions_t *actions,
                         posix_spawnattr_t *attributes) {
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
    int error = posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK |
                                                         POSIX_SPAWN_SETSIGDEF);
    error = error ? error : posix_spawn_file_actions_adddup2(actions, socket, STDIN_FILENO);
    for (int stream = STDOUT_FILENO; !error && stream <= STDERR_FILENO; stream++) {
        error = posix_spawn_file_actions_addopen(actions, stream, "/dev/null", O_WRONLY, 0);
    }
    return error;
}

/* Of the environment the child gets only what finds Assimp: no preloaded library, for one. */
static char *find_library_path(void) {
    static const char name[] = "LD_LIBRARY_PATH=";
    char **entry = environ;
    while (entry && *entry && strncmp(*entry, name, sizeof name - 1) != 0) {
        entry++;
    }
    return entry ? *entry : NULL;
}

static snell_status spawn(snl_assimp *assimp, int program) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
        return refuse_start("socketpair", errno);
    }
    assimp->socket = sockets[0];
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", program);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    pid_t pid = 0;
    int error = prepare_spawn(sockets[1], &actions, &attributes);
    error = error ? error
                  : posix_spawn(&pid, path, &actions, &attributes, (char *[]){"snell-assimp", NULL},
                                (char *[]){find_library_path(), NULL});
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    close(sockets[1]);
    assimp->pid = error ? 0 : pid;
    return error ? refuse_start(path, error) : SNELL_OK;
}

/* Returns whether the child is gone. A caller that ignores or handles SIGCHLD may have reaped it.
 */
static bool reap(snl_assimp *assimp, int flags) {
    while (assimp->pid) {
        int status = 0;
        const pid_t found = waitpid(assimp->pid, &status, flags);
        if (found == 0) {
            return false;
        }
        if (found > 0 || errno != EINTR) {
            assimp->fatal_signal = found > 0 && WIFSIGNALED(status) ? WTERMSIG(status) : 0;
            assimp->pid = 0;
        }
    }
    return true;
}

void snl_stop_assimp(snl_assimp *assimp) {
    if (!assimp) {
        return;
    }
    /* Once the child has been reaped, its id may be another process's. */
    if (!reap(assimp, WNOHANG)) {
        kill(assimp->pid, SIGKILL);
        reap(assimp, 0);
    }
    if (assimp->socket >= 0) {
        close(assimp->socket);
    }
    free(assimp);
}

/* ---- Waiting ---- */

enum { TICK_MILLISECONDS = 100 };

/* Counts the child's processor time, and each tick in which it used none. Unlike the wall clock,
 * that hardly runs on while the machine is busy or the caller is suspended. */
static snell_status count_tick(snl_assimp *assimp) {
    clockid_t clock = 0;
    struct timespec used = {0};
    if (assimp->pid && clock_getcpuclockid(assimp->pid, &clock) == 0) {
        (void)clock_gettime(clock, &used);
    }
    const double seconds = (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
    assimp->idle_seconds += seconds > assimp->processor_seconds ? 0 : 1e-3 * TICK_MILLISECONDS;
    assimp->processor_seconds = greater(seconds, assimp->processor_seconds);
    if (assimp->processor_seconds + assimp->idle_seconds > (double)assimp->limits.seconds) {
        return SNL_REFUSE(SNELL_OVER_LIMIT,
                          "Assimp did not finish within its time limit, which is %" PRIu64
                          " s for a file of this size; the file is probably damaged",
                          assimp->limits.seconds);
    }
    return SNELL_OK;
}

static double read_wall_clock(void) {
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Waits for the socket for at most a tick, however often the caller's signals interrupt that. */
static bool becomes_ready(const snl_assimp *assimp, short events) {
    const double end = read_wall_clock() + 1e-3 * TICK_MILLISECONDS;
    for (int left = TICK_MILLISECONDS; left > 0; left = (int)(1e3 * (end - read_wall_clock()))) {
        if (poll(&(struct pollfd){assimp->socket, events, 0}, 1, left) > 0) {
            return true;
        }
    }
    return false;
}

static snell_status refuse_death(snl_assimp *assimp) {
    /* The socket closes a moment before the child can be reaped. */
    for (int i = 0; i < TICK_MILLISECONDS && !reap(assimp, WNOHANG); i++) {
        (void)poll(NULL, 0, 1);
    }
    if (assimp->fatal_signal == SIGKILL) {
        return SNL_REFUSE(SNELL_OUT_OF_MEMORY, "Assimp's process was killed, as happens when the "
                                               "machine has not enough memory");
    }
    if (assimp->fatal_signal == SIGXCPU) {
        return SNL_REFUSE(SNELL_OVER_LIMIT, "Assimp did not finish within its time limit");
    }
    return assimp->has_started
               ? SNL_REFUSE(SNELL_BAD_FILE, "Assimp crashed on it; the file is probably damaged")
               : SNL_REFUSE(SNELL_IO_FAILED, "it needs Assimp, whose process ended as it started");
}

/* Sends for POLLOUT, and receives for POLLIN. Sending to a child that has ended is no failure,
 * since it may have replied with the reason. */
static snell_status transfer(snl_assimp *assimp, short direction, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        char *at = (char *)bytes + done;
        const ssize_t count =
            direction == POLLIN
                ? recv(assimp->socket, at, size - done, MSG_DONTWAIT)
                : send(assimp->socket, at, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count > 0) {
            done += (size_t)count;
        } else if (count == 0 || (errno != EAGAIN && errno != EINTR) || !assimp->pid) {
            return direction == POLLIN ? refuse_death(assimp) : SNELL_OK;
        } else if (!becomes_ready(assimp, direction) && !reap(assimp, WNOHANG)) {
            /* The reaping is for when a fork by another thread holds the child's socket open. */
            SNL_REQUIRE(count_tick(assimp));
        }
    }
    return SNELL_OK;
}

/* ---- Requests ---- */

static snell_status refuse_memory(const snl_assimp *assimp) {
    return !assimp->has_started || assimp->machine_limits_memory
               ? SNL_REFUSE(SNELL_OUT_OF_MEMORY, "there is not enough memory for Assimp to read it")
               : SNL_REFUSE(SNELL_OVER_LIMIT,
                            "Assimp passed its memory limit, which is %" PRIu64
                            " MB for a file of this size; the file is probably damaged",
                            assimp->limits.memory / MEGABYTE);
}

static snell_status receive_reply(snl_assimp *assimp, snl_bytes *reply) {
    assimp_reply header = {0};
    SNL_REQUIRE(transfer(assimp, POLLIN, &header, sizeof header));
    if (header.outcome == ASSIMP_NO_MEMORY) {
        return refuse_memory(assimp);
    }
    if (header.outcome == ASSIMP_DONE && header.size <= assimp->limits.memory) {
        SNL_REQUIRE(SNL_RESERVE(*reply, header.size));
        reply->count = header.size;
        return transfer(assimp, POLLIN, reply->items, reply->count);
    }
    if (header.outcome != ASSIMP_REFUSED && header.outcome != ASSIMP_MISSING) {
        return snl_refuse_assimp_reply();
    }
    char text[SNL_MESSAGE_SIZE] = "";
    SNL_REQUIRE(
        transfer(assimp, POLLIN, text, header.size < sizeof text ? header.size : sizeof text - 1));
    return header.outcome == ASSIMP_MISSING
               ? SNL_REFUSE(SNELL_UNSUPPORTED, "%s", text)
               : SNL_REFUSE(SNELL_BAD_FILE, "Assimp cannot read it: %.300s", text);
}

static void set_limits(snl_assimp *assimp, snl_assimp_limits limits) {
    const uint64_t machine[] = {own_limit(RLIMIT_AS), own_limit(RLIMIT_DATA),
                                (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize()};
    assimp->limits = limits;
    for (size_t i = 0; i < sizeof machine / sizeof *machine; i++) {
        assimp->limits.memory =
            machine[i] < assimp->limits.memory ? machine[i] : assimp->limits.memory;
    }
    assimp->machine_limits_memory = assimp->limits.memory < limits.memory;
}

/* The child replies once it is bound to end with its parent, and gets no request before that. */
static snell_status start(snl_assimp *assimp, snl_bytes *reply) {
    int program = -1;
    snell_status status = unpack_program(&program);
    status = status == SNELL_OK ? spawn(assimp, program) : status;
    if (program >= 0) {
        close(program);
    }
    SNL_REQUIRE(status);
    SNL_REQUIRE(receive_reply(assimp, reply));
    assimp->has_started = true;
    return SNELL_OK;
}

snell_status snl_ask_assimp(snl_assimp **assimp, const char *extension, snl_piece file,
                            snl_assimp_limits limits, snl_bytes *reply) {
    if (!*assimp) {
        *assimp = malloc(sizeof **assimp);
        if (!*assimp) {
            return SNL_REFUSE_MEMORY();
        }
        **assimp = (snl_assimp){.socket = -1};
    }
    snl_assimp *child = *assimp;
    set_limits(child, limits);
    SNL_REQUIRE(child->has_started ? SNELL_OK : start(child, reply));
    assimp_request request = {file.size, limits.seconds, .memory = child->limits.memory};
    (void)snprintf(request.name, sizeof request.name, "model%s", extension);
    SNL_REQUIRE(transfer(child, POLLOUT, &request, sizeof request));
    SNL_REQUIRE(transfer(child, POLLOUT, (void *)file.bytes, file.size));
    return receive_reply(child, reply);
}

#else

snell_status snl_ask_assimp(snl_assimp **assimp, const char *extension, snl_piece file,
                            snl_assimp_limits limits, snl_bytes *reply) {
    (void)assimp, (void)extension, (void)file, (void)limits, (void)reply;
    return refuse_missing_library("Assimp");
}

void snl_stop_assimp(snl_assimp *assimp) {
    (void)assimp;
}

#endif
