#include "draft.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char draft_path[PATH_MAX + 32]; /* here, where a signal's handler can reach it */

static void remove_draft_and_end(int signal_number) {
    (void)unlink(draft_path);
    (void)signal(signal_number, SIG_DFL);
    (void)raise(signal_number);
}

static void remove_draft_on_signals(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        if (signal(endings[i], remove_draft_and_end) == SIG_IGN) {
            (void)signal(endings[i], SIG_IGN); /* as under nohup */
        }
    }
}

int refuse_writing(const draft *file, int error) {
    if (error == EPIPE && file->stream == stdout) {
        return EXIT_FAILED; /* a reader such as `head` has all that it wants */
    }
    return complain(EXIT_FAILED, "%s: cannot write it: %s", file->path, strerror(error));
}

static mode_t new_file_mode(void) {
    mode_t mask = umask(0);
    (void)umask(mask);
    return 0666 & ~mask;
}

int open_draft(const char *path, draft *file) {
    *file = (draft){path ? path : "standard output", path ? NULL : stdout, NULL};
    if (!path) {
        return EXIT_DONE;
    }
    if (snell_check_writable(path) != SNELL_OK) {
        return report_failure(NULL);
    }
    struct stat earlier;
    bool exists = stat(path, &earlier) == 0;
    if (exists && !S_ISREG(earlier.st_mode)) {
        file->stream = fopen(path, "wb");
        return file->stream ? EXIT_DONE : refuse_writing(file, errno);
    }
    file->target = exists ? realpath(path, NULL) : strdup(path); /* so that a link stays a link */
    if (!file->target) {
        return refuse_writing(file, errno);
    }
    const char *slash = strrchr(file->target, '/');
    (void)snprintf(draft_path, sizeof draft_path, "%.*s.snell-XXXXXX",
                   slash ? (int)(slash - file->target) + 1 : 0, file->target);
    remove_draft_on_signals();
    int descriptor = mkstemp(draft_path);
    file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (!file->stream) {
        return refuse_writing(file, errno);
    }
    (void)fchmod(descriptor, exists ? earlier.st_mode & 0777 : new_file_mode());
    return EXIT_DONE;
}

int close_draft(draft *file, int status) {
    if (file->stream) {
        bool failed = ferror(file->stream);
        failed = (file->stream == stdout ? fflush(stdout) : fclose(file->stream)) != 0 || failed;
        status = failed && status == EXIT_DONE ? refuse_writing(file, errno) : status;
    }
    if (file->target && status == EXIT_DONE && rename(draft_path, file->target) != 0) {
        status = refuse_writing(file, errno);
    }
    if (file->target && status != EXIT_DONE) {
        (void)unlink(draft_path);
    }
    free(file->target);
    *file = (draft){0};
    return status;
}
