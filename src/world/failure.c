#include "world/failure.h"

#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[SNL_MESSAGE_SIZE];

const char *snell_render_last_error(void) {
    return last_error;
}

/* The number of bytes of the UTF-8 sequence that starts here, or 1 if none does. The limits on the
 * second byte rule out overlong forms and surrogates (RFC 3629). */
static size_t sequence_length(const unsigned char *at) {
    const size_t length = *at < 0xc2 || *at > 0xf4 ? 1 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    unsigned least = *at == 0xe0 ? 0xa0 : *at == 0xf0 ? 0x90 : 0x80;
    unsigned most = *at == 0xed ? 0x9f : *at == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < length; i++) {
        if (at[i] < least || at[i] > most) {
            return 1;
        }
        least = 0x80;
        most = 0xbf;
    }
    return length;
}

bool snl_is_utf8(const char *text) {
    const unsigned char *at = (const unsigned char *)text;
    while (*at && (*at < 0x80 || sequence_length(at) > 1)) {
        at += sequence_length(at);
    }
    return !*at;
}

void snell_make_printable(char *text) {
    if (!text) {
        return;
    }
    char *end = text;
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        const size_t length = sequence_length(at);
        const unsigned code = length == 2 && *at == 0xc2 ? at[1] : *at;
        if (code < ' ' || (code >= 0x7f && code < 0xa0)) {
            *end++ = '?';
        } else {
            memmove(end, at, length);
            end += length;
        }
        at += length;
    }
    *end = 0;
}

void snl_format_message(char message[SNL_MESSAGE_SIZE], const char *format, va_list arguments) {
    (void)vsnprintf(message, SNL_MESSAGE_SIZE, format, arguments);
    snell_make_printable(message);
}

void snl_set_render_error(const char *format, ...) {
    char message[SNL_MESSAGE_SIZE]; /* an argument may be the last error itself */
    va_list arguments;
    va_start(arguments, format);
    snl_format_message(message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
}

void snl_place_render_error(const char *format, ...) {
    char place[SNL_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    snl_format_message(place, format, arguments);
    va_end(arguments);
    snl_set_render_error("%s: %s", place, last_error);
}

snell_status snl_check_extensions(const char *name, uint64_t unknown_flags, const void *reserved,
                                  size_t reserved_bytes) {
    if (unknown_flags) {
        return SNL_REFUSE(SNELL_UNSUPPORTED, "%s has a flag that this version does not know", name);
    }
    for (size_t i = 0; i < reserved_bytes; i++) {
        if (((const unsigned char *)reserved)[i]) {
            return SNL_REFUSE(SNELL_UNSUPPORTED, "%s has a reserved word that is not zero", name);
        }
    }
    return SNELL_OK;
}
