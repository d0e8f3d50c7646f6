#include "command.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

static const char help[] = "Snell turns a 3D model into a picture by ray tracing.\n"
                           "\n"
                           "Usage:\n"
                           "  snell render FILE [flags]   make a picture\n"
                           "  snell info FILE [--json]    say what the file holds\n"
                           "  snell --version\n"
                           "\n"
                           "FILE is a model (.ply, .stl, .obj) or a scene file (.json).\n"
                           "\n"
                           "Examples:\n"
                           "  snell render bunny.ply      frames it, lights it, writes bunny.png\n"
                           "  snell render room.obj --size 1920x1080 -o room.png\n"
                           "  snell render --help         every flag\n";

int main(int count, char **words) {
    /* A closed pipe or a limit on file size is then an ordinary error, and is cleaned up after. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    if (count < 2) {
        fputs(help, stderr);
        return EXIT_WRONG_CALL;
    }
    const char *command = words[1];
    if (strcmp(command, "render") == 0) {
        return run_render(count - 1, words + 1);
    }
    if (strcmp(command, "info") == 0) {
        return run_info(count - 1, words + 1);
    }
    if (strcmp(command, "--version") == 0) {
        printf("snell %s\n", snell_version());
        return finish_output();
    }
    if (strcmp(command, "--help") == 0 || strcmp(command, "-h") == 0 ||
        strcmp(command, "help") == 0) {
        fputs(help, stdout);
        return finish_output();
    }
    if (strchr(command, '.')) {
        return complain(EXIT_WRONG_CALL, "a command must come first; try: snell render %s",
                        command);
    }
    return complain(EXIT_WRONG_CALL, "this version has no command \"%s\", only render and info",
                    command);
}
