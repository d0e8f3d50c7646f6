/* Words, numbers and lines of a text file. A line ends in LF, CRLF or CR. */
#ifndef SNELL_IO_TEXT_TEXT_H
#define SNELL_IO_TEXT_TEXT_H

#include "io/file.h"

typedef struct snl_word {
    const char *begin;
    size_t length;
} snl_word;

/* For printing a word with "%.*s", cut short if it is long. */
#define SNL_WORD_ARGUMENTS(word) (int)((word).length < 60 ? (word).length : 60), (word).begin

/* Whether the word is the keyword, which is given in lower case, in either case. */
bool snl_word_is(snl_word word, const char *keyword);

static inline bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static inline bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

/* In a file that is read in parts, a word lasts only until the text moves to another line. */
typedef struct snl_text {
    const snl_file *file;
    const char *at, *end;
    bool obj_syntax; /* # starts a comment, and a backslash at a line's end continues it */

    /* The comma in 1,500 may be decimal or may separate thousands. The first such number is noted,
     * in case no other number settles which. */
    bool has_decimal_commas;
    size_t ambiguous_line;
    char ambiguous_number[sizeof "-999,999"];
} snl_text;

#define SNL_ZERO_BYTE "it holds a zero byte, so it is UTF-16 or not text at all; save it as UTF-8"

/* Starts after UTF-8's byte-order mark, and refuses those of UTF-16. */
snell_status snl_open_text(const snl_file *file, bool obj_syntax, snl_text *text);

/* Refuses a zero byte in the rest of the text. */
snell_status snl_check_is_text(snl_text *text);

/* The general cases of the two functions below, which readers call for nearly every word. */
bool snl_skip_to_word(snl_text *text);
bool snl_is_word_end(const snl_text *text, const char *at);

/* Skips blanks. False if only a comment, or nothing, is left of the line. */
static inline bool snl_line_has_more(snl_text *text) {
    load_from(text->file, text->at);
    text->at += *text->at == ' ';
    const char letter = *text->at;
    return (letter > '#' && letter != '\\') || (letter != '\n' && snl_skip_to_word(text));
}

/* Whether a word may end just before `at`. */
static inline bool snl_word_ends_at(const snl_text *text, const char *at) {
    return *at == ' ' || *at == '\n' || snl_is_word_end(text, at);
}

void snl_next_line(snl_text *text);

/* Skips blanks and line ends. False at the end of the text. */
bool snl_text_has_more(snl_text *text);

/* The line's next word; empty if there is none. */
snl_word snl_take_word(snl_text *text);

/* Takes the line's next word if it is the keyword, as for snl_word_is. */
bool snl_accept_word(snl_text *text, const char *keyword);

/* The word that begins a statement. Unknown statements are passed over, so one that an unseen
 * character spoils is refused: losing it would shift every later index. */
snell_status snl_take_keyword(snl_text *text, snl_word *keyword);

/* The rest of the line, without its comment or the blanks around it. */
snl_word snl_take_rest(snl_text *text);

/* Takes the line's next word if it is a number, with a decimal point or a decimal comma. */
bool snl_accept_number(snl_text *text, double *value);

/* The same, where it must be one. */
snell_status snl_take_number(snl_text *text, double *value);

/* Takes a word that must be a whole number from 0 up. `expected` names it for the message. */
snell_status snl_take_count(snl_text *text, const char *expected, size_t *count);

/* For the end of a text whose numbers were taken: refuses it if all their commas might separate
 * thousands. */
snell_status snl_check_commas(const snl_text *text);

/* Without the double quotes around it, if it has them. */
snl_word snl_unquote(snl_word word);

/* The current line's number, from 1. It is counted on demand, so it is only for messages. */
size_t snl_line_number(const snl_text *text);

/* Puts the file and line before the last error. */
void snl_place_in_text(const snl_text *text);

#define SNL_REFUSE_TEXT(text, ...)                                                                 \
    (snl_set_render_error(__VA_ARGS__), snl_place_in_text(text), SNELL_BAD_FILE)

/* Refuses the next word, or the lack of one, where `expected` should be. */
snell_status snl_refuse_word(snl_text *text, const char *expected);

#endif
