#include "status.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local nd_error last_error;

nd_error *nd_last_error(void) { return &last_error; }

nd_status nd_fail(nd_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error.message, sizeof last_error.message, format, arguments);
    va_end(arguments);
    return status;
}

nd_status nd_fail_os(int os_code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error.message, sizeof last_error.message, format, arguments);
    va_end(arguments);
    last_error.os_code = os_code;
    return ND_OS_ERROR;
}

nd_size_text nd_format_size(int64_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    int unit = 0;
    for (; amount >= 1024; unit++) amount /= 1024;
    nd_size_text size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, amount, units[unit]);
    return size;
}

nd_status nd_fail_index(int64_t index, bool is_signed, int axis, int64_t extent) {
    bool negative = is_signed && index < 0;
    return nd_fail(ND_INDEX_ERROR, "index %s%llu is out of bounds for axis %d with size %lld", negative ? "-" : "",
                   negative ? 0ull - (uint64_t)index : (uint64_t)index, axis, (long long)extent);
}
