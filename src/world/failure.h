/* The render library's last error. */
#ifndef SNELL_WORLD_FAILURE_H
#define SNELL_WORLD_FAILURE_H

#include <snell/render.h>

#include <stdarg.h>

enum { SNL_MESSAGE_SIZE = 1024 };

#define SNL_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

bool snl_is_utf8(const char *text);

/* Formats one line of text. Control characters, which a file could use to drive a terminal, become
 * question marks. */
void snl_format_message(char message[SNL_MESSAGE_SIZE], const char *format, va_list arguments);

SNL_PRINTF(1) void snl_set_render_error(const char *format, ...);

/* Puts "place: " before the last error. */
SNL_PRINTF(1) void snl_place_render_error(const char *format, ...);

/* Macros, so that a static analyser sees which status comes back. */
#define SNL_REFUSE(status, ...) (snl_set_render_error(__VA_ARGS__), (status))
#define SNL_REFUSE_MEMORY() SNL_REFUSE(SNELL_OUT_OF_MEMORY, "there is not enough memory")

/* Returns from the calling function if the call fails. */
#define SNL_REQUIRE(call)                                                                          \
    do {                                                                                           \
        snell_status required_status = (call);                                                     \
        if (required_status != SNELL_OK) {                                                         \
            return required_status;                                                                \
        }                                                                                          \
    } while (0)

/* The same, with the place, as for printf, put before the error. */
#define SNL_REQUIRE_AT(call, ...)                                                                  \
    do {                                                                                           \
        snell_status placed_status = (call);                                                       \
        if (placed_status != SNELL_OK) {                                                           \
            snl_place_render_error(__VA_ARGS__);                                                   \
            return placed_status;                                                                  \
        }                                                                                          \
    } while (0)

/* Passes on the status of a call of snell.h, and with it that library's message. */
static inline snell_status snl_adopt(snell_status status) {
    return status == SNELL_OK ? status : SNL_REFUSE(status, "%s", snell_last_error());
}

/* Refuses flags outside `known`, and reserved words that are not zero. */
snell_status snl_check_extensions(const char *name, uint64_t unknown_flags, const void *reserved,
                                  size_t reserved_bytes);

#define SNL_CHECK_EXTENSIONS(name, value, known)                                                   \
    snl_check_extensions(name, (value)->flags & ~(uint64_t)(known), (value)->reserved,             \
                         sizeof(value)->reserved)

#endif
