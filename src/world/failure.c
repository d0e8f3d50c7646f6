#include "world/failure.h"

#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[SNL_MESSAGE_SIZE];

const char *snell_render_last_error(void) {
    return last_error;
}

void snl_format_message(char message[SNL_MESSAGE_SIZE], const char *format, va_list arguments) {
    (void)vsnprintf(message, SNL_MESSAGE_SIZE, format, arguments);
    for (char *letter = message; *letter; letter++) {
        if ((unsigned char)*letter < ' ' || *letter == 0x7f) {
            *letter = '?';
        }
    }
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
