/* How the core reports failure: a status, and a message for each thread. */
#pragma once

#include "integers.h"

typedef enum {
    ND_OK,
    ND_VALUE_ERROR,
    ND_TYPE_ERROR,
    ND_INDEX_ERROR,
    ND_MEMORY_ERROR,
    ND_OS_ERROR,
    ND_EOF_ERROR,
    ND_INTERRUPTED,
    ND_RAISED, /* by Python code that the core called */
} nd_status;

typedef struct {
    int os_code;     /* errno, for ND_OS_ERROR */
    void *exception; /* for ND_RAISED; a list that holds it, which whoever sets this keeps alive */
    char message[640];
} nd_error;

/* The calling thread's last failure. The pool carries a worker's failure back to the caller. */
nd_error *nd_last_error(void);

/* ND_INDEX_ERROR for an index, which holds the bits of a uint64 unless it is signed. */
nd_status nd_fail_index(int64_t index, bool is_signed, int axis, int64_t extent);

/* Records the message and returns the status. */
nd_status nd_fail(nd_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));
nd_status nd_fail_os(int os_code, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A size for messages, such as "1.5 GiB". */
typedef struct {
    char text[24];
} nd_size_text;
nd_size_text nd_format_size(int64_t bytes);

#define ND_TRY(call)                                                                                                   \
    do {                                                                                                               \
        nd_status status_ = (call);                                                                                    \
        if (status_ != ND_OK) return status_;                                                                          \
    } while (0)
