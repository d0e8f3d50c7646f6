/* Reading a subcommand's words. One table of flags gives both the parsing and --help. Each function
 * says what is wrong, and returns an exit status. */
#ifndef SNELL_CLI_FLAGS_H
#define SNELL_CLI_FLAGS_H

#include "command.h"

typedef struct flag flag;

/* Stores the flag's value in its target. */
typedef int flag_parser(flag given);

/* An entry without a name is only text for --help, and one that is all zero ends the table. */
struct flag {
    const char *name;
    const char *form;   /* of its value, as --help shows it; NULL if it takes none */
    const char *help;   /* may have several lines */
    flag_parser *parse; /* may be NULL if `seen` is all that is wanted */
    void *target;
    double least, most;         /* of a number */
    const char *const *choices; /* ended by NULL */
    uint32_t bits;              /* for set_bits */
    char letter;                /* of its short form, if it has one */
    bool *seen;                 /* if not NULL, it is set when the flag is given */
    unsigned needs;             /* for the subcommand's own use */
    const char *value;          /* the last that was given, or "" for none; NULL until then */
};

#define HELP_TEXT(text)                                                                            \
    { .help = (text) }
#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* For each subcommand that loads a model. */
#define FOLDER_FLAG                                                                                \
    {                                                                                              \
        "allow-folder", "DIR", "a further folder whose files a model may read; may be repeated",   \
            .parse = parse_folder                                                                  \
    }

/* Applies each flag, and finds `least` to `most` files. After --help, *found is -1. */
int read_words(flag *flags, int count, char **words, int least, int most, const char **files,
               int *found);

bool was_given(const flag *flags, const char *name);

int refuse_value(flag given, const char *expected);

/* Each is listed with the type of its target. */
flag_parser set_bits;     /* uint32_t */
flag_parser parse_text;   /* const char *; it must be one of the choices, if there are any */
flag_parser parse_choice; /* an int or an enum, which gets the index of the choice */
flag_parser parse_uint32; /* from `least` to `most` */
flag_parser parse_uint64; /* any */
flag_parser parse_real;   /* a double above `least` and below `most` */
flag_parser parse_triple; /* three finite doubles, given with commas between them */
flag_parser parse_folder; /* none: it calls allow_folder */

/* The flag with another target, for a parser that builds on one of those. */
static inline flag with_target(flag given, void *target) {
    given.target = target;
    return given;
}

#endif
