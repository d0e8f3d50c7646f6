#include "file_list.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { MAX_LINE = 8192 };

/* Blanks around a name, and the quotes that a file manager adds, go. */
static char *trim(char *line) {
    line += strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    line += strspn(line, " \t");
    size_t length = strlen(line);
    while (length && strchr(" \t", line[length - 1])) {
        line[--length] = 0;
    }
    if (length > 2 && line[0] == '"' && line[length - 1] == '"') {
        line[length - 1] = 0;
        line++;
    }
    return line;
}

int read_file_list(const char *path, int (*add)(void *context, const char *name), void *context) {
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    if (!stream) {
        return complain(EXIT_FAILED, "%s: cannot read it: %s", path, strerror(errno));
    }
    char line[MAX_LINE + 1];
    size_t length = 0;
    size_t number = 1;
    int status = EXIT_DONE;
    for (int letter = 0; status == EXIT_DONE && letter != EOF; number += letter == '\n') {
        letter = getc(stream);
        if (letter == EOF && ferror(stream)) {
            status = complain(EXIT_FAILED, "%s: cannot read it: %s", path, strerror(errno));
        } else if (letter == EOF || letter == '\n' || letter == '\r') {
            line[length] = 0;
            length = 0;
            const char *name = trim(line);
            status = *name ? add(context, name) : EXIT_DONE;
        } else if (letter == 0 || length == MAX_LINE) {
            status = complain(EXIT_FAILED, "%s: line %zu: this is not a file's name in UTF-8 text",
                              path, number);
        } else {
            line[length++] = (char)letter;
        }
    }
    if (stream != stdin) {
        (void)fclose(stream);
    }
    return status;
}
