/* Numbers stored as bytes, in either order and at any alignment. */
#ifndef SNELL_IO_BYTES_H
#define SNELL_IO_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool host_is_big_endian(void) {
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
}

static inline uint16_t load_16(const char *bytes, bool big_endian) {
    uint16_t bits = 0;
    memcpy(&bits, bytes, sizeof bits);
    return big_endian == host_is_big_endian() ? bits : __builtin_bswap16(bits);
}

static inline uint32_t load_32(const char *bytes, bool big_endian) {
    uint32_t bits = 0;
    memcpy(&bits, bytes, sizeof bits);
    return big_endian == host_is_big_endian() ? bits : __builtin_bswap32(bits);
}

static inline void store_32(void *bytes, uint32_t bits, bool big_endian) {
    bits = big_endian == host_is_big_endian() ? bits : __builtin_bswap32(bits);
    memcpy(bytes, &bits, sizeof bits);
}

static inline uint64_t load_64(const char *bytes, bool big_endian) {
    uint64_t bits = 0;
    memcpy(&bits, bytes, sizeof bits);
    return big_endian == host_is_big_endian() ? bits : __builtin_bswap64(bits);
}

static inline float load_float(const char *bytes, bool big_endian) {
    union {
        uint32_t bits;
        float value;
    } number = {load_32(bytes, big_endian)};
    return number.value;
}

static inline double load_double(const char *bytes, bool big_endian) {
    union {
        uint64_t bits;
        double value;
    } number = {load_64(bytes, big_endian)};
    return number.value;
}

#endif
