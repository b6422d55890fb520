/* The file-system calls behind file-backed storage. `name` is only for messages. */
#pragma once

#include "base.h"

/* A sparse file of `size` bytes with no name, so that not even a killed process leaves it behind. */
nd_status nd_disk_create_unlinked(int *fd, const char *folder, int64_t size);

/* A descriptor for the same file with a position of its own, where the system can give one. */
nd_status nd_disk_reopen(int *reopened, int fd, const char *name);

/* Fails if the file cannot come to hold `bytes` of data. */
nd_status nd_disk_check_room(int fd, int64_t bytes, const char *name);

/* Allocates the blocks of a range, refusing before the disk is quite full. */
nd_status nd_disk_reserve(int fd, int64_t offset, int64_t size, const char *name);
