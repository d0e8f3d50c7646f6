/* Parsing JSON with jansson, which copes badly when memory runs out. */
#include "io/text/json_fields.h"

#include "io/text/text.h"

#include <stdlib.h>
#include <string.h>

typedef struct feed {
    const char *at, *end;
    bool in_string, escaped;
    size_t token_length; /* of the string, number or keyword that `at` is in */
    size_t checked_length;
    bool lacks_memory;
} feed;

/* Moves on by `count` bytes, and returns the greatest length that a token reaches in them. */
static size_t pass_bytes(feed *from, size_t count) {
    size_t longest = 0;
    for (const char *end = from->at + count; from->at < end; from->at++) {
        const char letter = *from->at;
        from->in_string ^= letter == '"' && !from->escaped;
        from->escaped = letter == '\\' && !from->escaped;
        const bool separates = !from->in_string && (letter == ',' || letter == ':');
        from->token_length = separates ? 0 : from->token_length + 1;
        longest = from->token_length > longest ? from->token_length : longest;
    }
    return longest;
}

static bool can_allocate(size_t size) {
    void *volatile memory = malloc(size); /* volatile, or the compiler would drop the call */
    const bool given = memory != NULL;
    free(memory);
    return given;
}

/* jansson 2.14 gathers each token in a buffer that doubles, and if that fails it reads past the
 * buffer's end. So before it is given a token that is longer than any so far, this checks that
 * there is memory for the larger buffer, the value, and the other values in the same piece. */
static size_t give_to_parser(void *buffer, size_t room, void *context) {
    enum { FOR_OTHER_VALUES = 1 << 17 };
    feed *from = context;
    const size_t left = (size_t)(from->end - from->at);
    const size_t count = left < room ? left : room;
    memcpy(buffer, from->at, count);
    const size_t longest = pass_bytes(from, count);
    if (longest > from->checked_length) {
        from->checked_length = longest + longest / 8;
        from->lacks_memory |= !can_allocate(3 * from->checked_length + FOR_OTHER_VALUES);
    }
    return from->lacks_memory ? 0 : count;
}

/* jansson gives no reason when it cannot allocate a value, and takes a string that it cannot
 * allocate for an invalid token. A string that is really at fault gets other words. */
static bool means_lack_of_memory(const json_error_t *error, const char *text, size_t size) {
    const size_t end = (size_t)error->position;
    const bool after_string = end && end <= size && text[end - 1] == '"';
    return !error->text[0] || (after_string && (begins_with(error->text, "invalid token") ||
                                                begins_with(error->text, "string or '}'")));
}

snell_status snl_json_parse(const char *text, size_t size, size_t flags, json_t **root) {
    json_error_t error;
    feed from = {.at = text, .end = text + size};
    *root = json_load_callback(give_to_parser, &from, flags | JSON_DECODE_INT_AS_REAL, &error);
    if (from.lacks_memory || (!*root && means_lack_of_memory(&error, text, size))) {
        json_decref(*root);
        *root = NULL;
        return SNL_REFUSE_MEMORY();
    }
    if (!*root && json_error_code(&error) == json_error_stack_overflow) {
        return SNL_REFUSE(SNELL_OVER_LIMIT,
                          "line %d, column %d: its lists and objects nest more than %d deep",
                          error.line, error.column, JSON_PARSER_MAX_DEPTH);
    }
    return *root ? SNELL_OK
                 : SNL_REFUSE(SNELL_BAD_FILE, "line %d, column %d: this is not valid JSON: %s",
                              error.line, error.column, error.text);
}
