/* The QR factorization of a large matrix, on our pool. */
#pragma once

#include "methods.h"

/* As nd_qr_method, for a matrix that is at least as tall as it is wide. */
nd_status nd_blocked_qr(const nd_problem *problem);
int64_t nd_blocked_qr_bytes(const nd_problem *problem);
