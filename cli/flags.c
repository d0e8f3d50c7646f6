/* The command never calls setlocale, so the C library reads and prints a decimal point. */
#include "flags.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- The table ------------------------------------------------------------------------------- */

static int print_help(const flag *flags) {
    enum { COLUMN = 23 };
    for (const flag *entry = flags; entry->help; entry++) {
        if (!entry->name) {
            puts(entry->help);
            continue;
        }
        int width = entry->letter ? printf("  -%c, ", entry->letter) : printf("  ");
        width +=
            printf("--%s%s%s", entry->name, entry->form ? " " : "", entry->form ? entry->form : "");
        for (const char *line = entry->help; *line; width = 0) {
            const int length = (int)strcspn(line, "\n");
            printf("%*s%.*s\n", width < COLUMN ? COLUMN - width : 2, "", length, line);
            line += length + (line[length] != 0);
        }
    }
    return finish_output();
}

/* What getopt_long returns for a flag: its letter, or else a number beyond all letters. */
static int code_of(const flag *flags, const flag *entry) {
    return entry->letter ? entry->letter : 256 + (int)(entry - flags);
}

static flag *find_flag(flag *flags, int code) {
    for (flag *entry = flags; entry->help; entry++) {
        if (entry->name && code_of(flags, entry) == code) {
            return entry;
        }
    }
    return NULL;
}

bool was_given(const flag *flags, const char *name) {
    while (flags->help && !(flags->value && strcmp(flags->name, name) == 0)) {
        flags++;
    }
    return flags->help != NULL;
}

/* The table in the two forms that getopt_long takes. The caller frees both. */
static void list_options(const flag *flags, char **letters, struct option **options) {
    size_t count = 0;
    while (flags[count].help) {
        count++;
    }
    char *letter = stpcpy(*letters = must_have(calloc(count + 2, 2)), ":h");
    struct option *option = *options = must_have(calloc(count + 2, sizeof *option));
    *option++ = (struct option){"help", no_argument, NULL, 'h'};
    for (const flag *entry = flags; entry->help; entry++) {
        if (entry->name) {
            *option++ = (struct option){entry->name, entry->form ? required_argument : no_argument,
                                        NULL, code_of(flags, entry)};
        }
        if (entry->letter) {
            letter += sprintf(letter, "%c%s", entry->letter, entry->form ? ":" : "");
        }
    }
}

/* ---- The words ------------------------------------------------------------------------------- */

static int refuse_flag(flag *flags, char **words, int code) {
    const flag *entry = find_flag(flags, optopt);
    if (entry || optopt == 'h') {
        return complain(EXIT_WRONG_CALL, "--%s %s", entry ? entry->name : "help",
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

static int apply_flag(flag *entry, char **words, bool is_long) {
    if (entry->form && !*optarg) {
        return complain(EXIT_WRONG_CALL, "--%s needs a value", entry->name);
    }
    entry->value = entry->form ? optarg : "";
    if (entry->seen) {
        *entry->seen = true;
    }
    const int status = is_long ? check_spelling(words, entry->name) : EXIT_DONE;
    return status == EXIT_DONE && entry->parse ? entry->parse(*entry) : status;
}

static int take_files(int count, char **words, int least, int most, const char **files,
                      int *found) {
    int given = count - optind;
    if (given && !most) {
        return complain(EXIT_WRONG_CALL, "%s takes nothing more, but got \"%s\"", words[0],
                        words[optind]);
    }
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

int read_words(flag *flags, int count, char **words, int least, int most, const char **files,
               int *found) {
    char *letters = NULL;
    struct option *options = NULL;
    list_options(flags, &letters, &options);
    *found = -1;
    opterr = 0;
    int status = EXIT_DONE;
    for (int code = 0; status == EXIT_DONE && code != -1 && code != 'h';) {
        int long_index = -1;
        code = getopt_long(count, words, letters, options, &long_index);
        flag *entry = find_flag(flags, code);
        status = entry         ? apply_flag(entry, words, long_index >= 0)
                 : code == 'h' ? print_help(flags)
                 : code == -1  ? take_files(count, words, least, most, files, found)
                               : refuse_flag(flags, words, code);
    }
    free(letters);
    free(options);
    return status;
}

/* ---- Values ---------------------------------------------------------------------------------- */

int refuse_value(flag given, const char *expected) {
    return complain(EXIT_WRONG_CALL, "--%s needs %s, not \"%s\"", given.name, expected,
                    given.value);
}

int set_bits(flag given) {
    *(uint32_t *)given.target |= given.bits;
    return EXIT_DONE;
}

int parse_text(flag given) {
    *(const char **)given.target = given.value;
    return given.choices ? parse_choice(with_target(given, &(int){0})) : EXIT_DONE;
}

int parse_folder(flag given) {
    return allow_folder(given.value);
}

static int parse_whole(flag given, uint64_t least, uint64_t most, uint64_t *number) {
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

int parse_uint32(flag given) {
    uint64_t number = 0;
    const int status = parse_whole(given, (uint64_t)given.least, (uint64_t)given.most, &number);
    *(uint32_t *)given.target = (uint32_t)number;
    return status;
}

int parse_uint64(flag given) {
    return parse_whole(given, 0, UINT64_MAX, given.target);
}

int parse_real(flag given) {
    char *end = NULL;
    const double number = strtod(given.value, &end);
    if (end == given.value || *end || !(number > given.least && number < given.most)) {
        char expected[80];
        (void)snprintf(expected, sizeof expected, "a number between %g and %g", given.least,
                       given.most);
        return refuse_value(given, expected);
    }
    *(double *)given.target = number;
    return EXIT_DONE;
}

int parse_triple(flag given) {
    double *xyz = given.target;
    const char *at = given.value;
    for (int i = 0; i < 3; i++) {
        char *end = NULL;
        xyz[i] = strtod(at, &end);
        bool found = end > at && isfinite(xyz[i]);
        at = end + strspn(end, " ");
        if (!found || *at++ != (i < 2 ? ',' : 0)) {
            return refuse_value(given, "three numbers such as 0,1,0.5");
        }
    }
    return EXIT_DONE;
}

int parse_choice(flag given) {
    char expected[160] = "one of";
    for (int index = 0; given.choices[index]; index++) {
        if (strcmp(given.value, given.choices[index]) == 0) {
            memcpy(given.target, &index, sizeof index);
            return EXIT_DONE;
        }
        size_t length = strlen(expected);
        (void)snprintf(expected + length, sizeof expected - length, "%s %s", index ? "," : "",
                       given.choices[index]);
    }
    return refuse_value(given, expected);
}
