#include "io/text/text.h"

#include "io/text/number.h"

#include <string.h>

static bool is_blank(char letter) {
    return letter == ' ' || letter == '\t' || letter == '\f' || letter == '\v';
}

static bool ends_line(char letter) {
    return letter == '\n' || letter == '\r' || letter == 0;
}

bool snl_word_is(snl_word word, const char *keyword) {
    for (size_t i = 0; i < word.length; i++) {
        int letter = (unsigned char)word.begin[i];
        letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0; /* tolower obeys the locale */
        if (!keyword[i] || letter != keyword[i]) {
            return false;
        }
    }
    return !keyword[word.length];
}

snell_status snl_open_text(const snl_file *file, bool obj_syntax, snl_text *text) {
    *text = (snl_text){file, file->bytes, file->bytes + file->size, .obj_syntax = obj_syntax};
    if (strncmp(text->at, "\xff\xfe", 2) == 0 || strncmp(text->at, "\xfe\xff", 2) == 0) {
        return SNL_REFUSE(SNELL_BAD_FILE, "%s: it is UTF-16 text; save it as UTF-8", file->path);
    }
    text->at += strncmp(text->at, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return SNELL_OK;
}

/* Passes over the whole text go through a copy of this size, so that they load nothing. */
enum { PIECE = 1 << 15 };

static size_t piece_size(const char *begin, const char *end) {
    return end - begin < PIECE ? (size_t)(end - begin) : PIECE;
}

snell_status snl_check_is_text(snl_text *text) {
    char piece[PIECE];
    /* Some programs end a text with zero bytes, or with DOS's end-of-file mark. */
    for (size_t left = 0; !left && text->end > text->at;) {
        left = piece_size(text->at, text->end);
        snl_copy_bytes(text->file, text->end - left, left, piece);
        for (; left && (piece[left - 1] == 0 || piece[left - 1] == 0x1a); left--) {
            text->end--;
        }
    }
    snl_zero_byte(text->file, (size_t)(text->end - text->file->bytes));
    for (const char *at = text->at; at < text->end; at += piece_size(at, text->end)) {
        snl_copy_bytes(text->file, at, piece_size(at, text->end), piece);
        const char *zero = memchr(piece, 0, piece_size(at, text->end));
        if (zero) {
            text->at = at + (zero - piece);
            return SNL_REFUSE_TEXT(text, SNL_ZERO_BYTE);
        }
    }
    return SNELL_OK;
}

static const char *skip_blanks(const char *at) {
    while (is_blank(*at)) {
        at++;
    }
    return at;
}

static const char *after_line_end(const snl_text *text, const char *at) {
    return at == text->end ? at : at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
}

static bool continues_line(const snl_text *text, const char *at) {
    return *at == '\\' && text->obj_syntax && ends_line(*skip_blanks(at + 1));
}

bool snl_skip_to_word(snl_text *text) {
    const char *at = skip_blanks(text->at);
    while (continues_line(text, at)) {
        at = after_line_end(text, skip_blanks(at + 1));
        load_from(text->file, at);
        at = skip_blanks(at);
    }
    text->at = at;
    return !ends_line(*at) && !(*at == '#' && text->obj_syntax);
}

bool snl_is_word_end(const snl_text *text, const char *at) {
    return is_blank(*at) || ends_line(*at) || (*at == '#' && text->obj_syntax) ||
           continues_line(text, at);
}

snl_word snl_take_word(snl_text *text) {
    bool more = snl_line_has_more(text);
    const char *begin = text->at;
    /* A # inside a word is part of it, as in a material named "Paint#2". */
    while (more && (*text->at == '#' || !snl_word_ends_at(text, text->at))) {
        text->at++;
    }
    return (snl_word){begin, (size_t)(text->at - begin)};
}

bool snl_accept_word(snl_text *text, const char *keyword) {
    snl_text ahead = *text;
    const bool found = snl_word_is(snl_take_word(&ahead), keyword);
    text->at = found ? ahead.at : text->at;
    return found;
}

snell_status snl_take_keyword(snl_text *text, snl_word *keyword) {
    *keyword = snl_take_word(text);
    for (size_t i = 0; i < keyword->length; i++) {
        unsigned char letter = (unsigned char)keyword->begin[i];
        if (letter < ' ' || letter > '~') {
            return SNL_REFUSE_TEXT(
                text, "the first word holds the byte 0x%02x, which no keyword has", letter);
        }
    }
    return SNELL_OK;
}

snl_word snl_take_rest(snl_text *text) {
    snl_word rest = snl_take_word(text);
    for (;;) {
        /* 3ds Max names its materials "Material #25". */
        bool numbered =
            text->at[0] == ' ' && text->at[1] == '#' && text->at[2] >= '0' && text->at[2] <= '9';
        text->at += numbered ? 2 : 0;
        if (!snl_take_word(text).length) {
            return rest;
        }
        rest.length = (size_t)(text->at - rest.begin);
    }
}

void snl_next_line(snl_text *text) {
    while (snl_line_has_more(text)) {
        (void)snl_take_word(text);
    }
    while (!ends_line(*text->at)) {
        text->at++;
    }
    text->at = after_line_end(text, text->at);
    load_from(text->file, text->at);
}

bool snl_text_has_more(snl_text *text) {
    while (!snl_line_has_more(text) && text->at < text->end) {
        snl_next_line(text);
    }
    return text->at < text->end;
}

/* Whether the number is one to three digits that do not begin with 0, a comma, and three digits. */
static bool may_group_thousands(const char *begin, const char *comma, const char *end) {
    begin += *begin == '-' || *begin == '+';
    return comma > begin && comma - begin <= 3 && *begin != '0' && end - comma == 4 &&
           strspn(comma + 1, "0123456789") == 3;
}

/* A comma with no digit after it separates the items of a list. */
static const char *parse_with_comma(snl_text *text, const char *comma, double *value) {
    const char *end = snl_parse_double(text->at, ',', value);
    if (!end || end <= comma + 1 || !snl_word_ends_at(text, end)) {
        return NULL;
    }
    if (!may_group_thousands(text->at, comma, end)) {
        text->has_decimal_commas = true;
    } else if (!text->has_decimal_commas && !text->ambiguous_line) {
        text->ambiguous_line = snl_line_number(text);
        memcpy(text->ambiguous_number, text->at, (size_t)(end - text->at));
    }
    return end;
}

bool snl_accept_number(snl_text *text, double *value) {
    const char *end = snl_line_has_more(text) ? snl_parse_double(text->at, '.', value) : NULL;
    end = end && *end == ',' ? parse_with_comma(text, end, value) : end;
    if (!end || !snl_word_ends_at(text, end)) {
        return false;
    }
    text->at = end;
    return true;
}

snell_status snl_take_number(snl_text *text, double *value) {
    if (snl_accept_number(text, value)) {
        return SNELL_OK;
    }
    snl_text ahead = *text;
    const snl_word word = snl_take_word(&ahead);
    return snl_refuse_word(text, memchr(word.begin, ',', word.length)
                                     ? "a number with no comma but a decimal one"
                                     : "a number");
}

snell_status snl_take_count(snl_text *text, const char *expected, size_t *count) {
    int64_t number = 0;
    const char *end = snl_line_has_more(text) ? snl_parse_integer(text->at, &number) : NULL;
    if (!end || number < 0 || !snl_word_ends_at(text, end)) {
        return snl_refuse_word(text, expected);
    }
    text->at = end;
    *count = (size_t)number;
    return SNELL_OK;
}

snell_status snl_check_commas(const snl_text *text) {
    if (text->ambiguous_line && !text->has_decimal_commas) {
        return SNL_REFUSE(SNELL_BAD_FILE,
                          "%s: line %zu: the comma in \"%s\" may be decimal or may separate "
                          "thousands; write the numbers with a decimal point and no commas",
                          text->file->path, text->ambiguous_line, text->ambiguous_number);
    }
    return SNELL_OK;
}

snl_word snl_unquote(snl_word word) {
    const bool quoted =
        word.length > 2 && word.begin[0] == '"' && word.begin[word.length - 1] == '"';
    return quoted ? (snl_word){word.begin + 1, word.length - 2} : word;
}

size_t snl_line_number(const snl_text *text) {
    size_t line = 1;
    const snl_file *file = text->file;
    for (const char *at = file->bytes; at < text->at; at += piece_size(at, text->at)) {
        char piece[PIECE + 1] = ""; /* with the byte that follows it, for a CRLF */
        const size_t size = piece_size(at, text->at);
        snl_copy_bytes(file, at, size + (at + size < file->bytes + file->size), piece);
        for (size_t i = 0; i < size; i++) {
            line += piece[i] == '\n' || (piece[i] == '\r' && piece[i + 1] != '\n');
        }
    }
    return line;
}

void snl_place_in_text(const snl_text *text) {
    snl_place_render_error("%s: line %zu", text->file->path, snl_line_number(text));
}

snell_status snl_refuse_word(snl_text *text, const char *expected) {
    snl_word word = snl_take_word(text);
    if (word.length) {
        return SNL_REFUSE_TEXT(text, "expected %s, but found \"%.*s\"", expected,
                               SNL_WORD_ARGUMENTS(word));
    }
    return SNL_REFUSE_TEXT(text, "expected %s, but the %s", expected,
                           text->at == text->end ? "file ends there" : "line ends");
}
