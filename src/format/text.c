#include "format/text.h"

#include "format/number.h"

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
    *text = (snl_text){file, file->bytes, file->bytes + file->size, obj_syntax, file->bytes};
    if (strncmp(text->at, "\xff\xfe", 2) == 0 || strncmp(text->at, "\xfe\xff", 2) == 0) {
        return SNL_REFUSE(SNELL_BAD_FILE, "%s: it is UTF-16 text; save it as UTF-8", file->path);
    }
    text->at += strncmp(text->at, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return SNELL_OK;
}

snell_status snl_check_is_text(snl_text *text) {
    /* Some programs end a text with zero bytes, or with DOS's end-of-file mark. */
    while (text->end > text->at && (text->end[-1] == 0 || text->end[-1] == 0x1a)) {
        text->end--;
    }
    SNL_REQUIRE(*text->end ? snl_zero_byte(text->file, (size_t)(text->end - text->file->bytes))
                           : SNELL_OK);
    const ptrdiff_t stretch = 1 << 20;
    for (const char *at = text->at, *end = NULL; at < text->end; at = end) {
        end = text->end - at > stretch ? at + stretch : text->end;
        const char *zero = memchr(at, 0, (size_t)(end - at));
        if (zero) {
            text->at = zero;
            return SNL_REFUSE_TEXT(text, "there is a zero byte, so this is not a text file");
        }
        snl_release_bytes(text->file, at, end);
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

bool snl_line_has_more(snl_text *text) {
    const char *at = skip_blanks(text->at);
    while (continues_line(text, at)) {
        at = skip_blanks(after_line_end(text, skip_blanks(at + 1)));
    }
    text->at = at;
    return !ends_line(*at) && !(*at == '#' && text->obj_syntax);
}

bool snl_word_ends_at(const snl_text *text, const char *at) {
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
    release_behind(text->file, &text->kept, text->at);
}

bool snl_text_has_more(snl_text *text) {
    while (!snl_line_has_more(text) && text->at < text->end) {
        snl_next_line(text);
    }
    return text->at < text->end;
}

snell_status snl_take_number(snl_text *text, double *value) {
    const char *end = snl_line_has_more(text) ? snl_parse_double(text->at, value) : NULL;
    if (!end || !snl_word_ends_at(text, end)) {
        return snl_refuse_word(
            text, end && *end == ',' ? "a number with a decimal point and no comma" : "a number");
    }
    text->at = end;
    return SNELL_OK;
}

size_t snl_line_number(const snl_text *text) {
    size_t line = 1;
    for (const char *at = text->file->bytes; at < text->at; at++) {
        line += at[0] == '\n' || (at[0] == '\r' && at[1] != '\n');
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
