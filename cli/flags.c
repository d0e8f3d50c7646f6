/* The command never calls setlocale, so the C library reads and prints a decimal point. */
#include "flags.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *name_of(const grammar *rules, int code) {
    const struct option *option = rules->flags;
    while (option->name && option->val != code) {
        option++;
    }
    return option->name;
}

static int refuse_flag(const grammar *rules, char **words, int code) {
    const char *name = optopt ? name_of(rules, optopt) : NULL;
    if (name) {
        return complain(EXIT_WRONG_CALL, "--%s %s", name,
                        code == ':' ? "needs a value" : "takes no value");
    }
    char letter[] = {'-', (char)optopt, 0};
    return complain(EXIT_WRONG_CALL, "unknown flag %s; see snell %s --help",
                    optopt ? letter : words[optind - 1], words[0]);
}

/* getopt_long takes any unique beginning of a name, and a later flag would then break a script. */
static int check_spelling(char **words, const char *name) {
    const char *word = words[optind - (optarg == words[optind - 1] ? 2 : 1)];
    int length = (int)strcspn(word, "=");
    if ((size_t)length != strlen("--") + strlen(name)) {
        return complain(EXIT_WRONG_CALL, "unknown flag %.*s; did you mean --%s?", length, word,
                        name);
    }
    return EXIT_DONE;
}

static int apply_flag(const grammar *rules, char **words, int code, int long_index, void *request) {
    if (code == '?' || code == ':') {
        return refuse_flag(rules, words, code);
    }
    if (optarg && !*optarg) {
        return complain(EXIT_WRONG_CALL, "--%s needs a value", name_of(rules, code));
    }
    int status = long_index < 0 ? EXIT_DONE : check_spelling(words, rules->flags[long_index].name);
    if (status != EXIT_DONE) {
        return status;
    }
    return code == FLAG_ALLOW_FOLDER
               ? allow_folder(optarg)
               : rules->apply(request, (flag){code, name_of(rules, code), optarg});
}

static int take_files(int count, char **words, int least, int most, const char **files,
                      int *found) {
    int given = count - optind;
    if (given > most) {
        return complain(EXIT_WRONG_CALL, "%s takes %s, but got \"%s\" and \"%s\"", words[0],
                        most == 1 ? "one file" : "two files", words[optind + most - 1],
                        words[optind + most]);
    }
    bool blank = false;
    for (int i = 0; i < given; i++) {
        files[i] = words[optind + i];
        blank = blank || !*files[i];
    }
    if (given < least || blank) {
        return complain(EXIT_WRONG_CALL, "%s needs %s; see snell %s --help", words[0],
                        least == 2 ? "two files" : "a file", words[0]);
    }
    *found = given;
    return EXIT_DONE;
}

int read_files(const grammar *rules, int count, char **words, void *request, int least, int most,
               const char **files, int *found) {
    *found = -1;
    opterr = 0;
    for (;;) {
        int long_index = -1;
        int code = getopt_long(count, words, rules->short_flags, rules->flags, &long_index);
        if (code == -1) {
            return take_files(count, words, least, most, files, found);
        }
        if (code == 'h') {
            fputs(rules->help, stdout);
            return finish_output();
        }
        int status = apply_flag(rules, words, code, long_index, request);
        if (status != EXIT_DONE) {
            return status;
        }
    }
}

int read_words(const grammar *rules, int count, char **words, void *request, const char **file) {
    int found = 0;
    *file = NULL;
    return read_files(rules, count, words, request, 1, 1, file, &found);
}

int refuse_value(flag given, const char *expected) {
    return complain(EXIT_WRONG_CALL, "--%s needs %s, not \"%s\"", given.name, expected,
                    given.value);
}

int parse_whole(flag given, uint64_t least, uint64_t most, uint64_t *number) {
    char *end = NULL;
    errno = 0;
    *number = strtoull(given.value, &end, 10);
    if (end == given.value || *end || errno || strchr(given.value, '-') || *number < least ||
        *number > most) {
        char expected[80];
        (void)snprintf(expected, sizeof expected, "a whole number from %" PRIu64 " to %" PRIu64,
                       least, most);
        return refuse_value(given, expected);
    }
    return EXIT_DONE;
}

int parse_uint32(flag given, uint32_t least, uint32_t most, uint32_t *count) {
    uint64_t number = 0;
    int status = parse_whole(given, least, most, &number);
    *count = (uint32_t)number;
    return status;
}

int parse_real(flag given, double least, double most, double *number) {
    char *end = NULL;
    *number = strtod(given.value, &end);
    if (end == given.value || *end || !(*number > least && *number < most)) {
        char expected[80];
        (void)snprintf(expected, sizeof expected, "a number between %g and %g", least, most);
        return refuse_value(given, expected);
    }
    return EXIT_DONE;
}

int parse_triple(flag given, const char *example, double xyz[3]) {
    const char *at = given.value;
    for (int i = 0; i < 3; i++) {
        char *end = NULL;
        xyz[i] = strtod(at, &end);
        bool found = end > at && isfinite(xyz[i]);
        at = end + strspn(end, " ");
        if (!found || *at++ != (i < 2 ? ',' : 0)) {
            char expected[80];
            (void)snprintf(expected, sizeof expected, "three numbers such as %s", example);
            return refuse_value(given, expected);
        }
    }
    return EXIT_DONE;
}

int parse_choice(flag given, const char *const *choices, int *index) {
    char expected[120] = "one of";
    for (*index = 0; choices[*index]; ++*index) {
        if (strcmp(given.value, choices[*index]) == 0) {
            return EXIT_DONE;
        }
        size_t length = strlen(expected);
        (void)snprintf(expected + length, sizeof expected - length, "%s %s", *index ? "," : "",
                       choices[*index]);
    }
    return refuse_value(given, expected);
}
