/* Preloaded into the command. For each fsync and rename it prints the call, and the inode and size
 * of its file. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED int logged_fsync(int descriptor) __asm__("fsync");
EXPORTED int logged_rename(const char *from, const char *to) __asm__("rename");

static void print_call(const char *name, const struct stat *file) {
    (void)dprintf(STDOUT_FILENO, "%s %llu %lld\n", name, (unsigned long long)file->st_ino,
                  (long long)file->st_size);
}

int logged_fsync(int descriptor) {
    struct stat file;
    if (fstat(descriptor, &file) != 0) {
        return -1;
    }
    print_call("fsync", &file);
    return 0;
}

int logged_rename(const char *from, const char *to) {
    struct stat file;
    if (stat(from, &file) == 0) {
        print_call("rename", &file);
    }
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
