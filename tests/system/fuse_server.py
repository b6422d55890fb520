"""Serves one file through FUSE: `fuse_server.py FILE FOLDER`. It prints a line once the folder is mounted.

It speaks the kernel's protocol (linux/fuse.h) itself, since the Python bindings cannot answer lseek.
"""

import ctypes
import errno
import os
import stat
import struct
import sys

LOOKUP, FORGET, GETATTR, OPEN, READ, WRITE, INIT, INTERRUPT, BATCH_FORGET, LSEEK = 1, 2, 3, 14, 15, 16, 26, 36, 42, 46
ROOT, FILE = 1, 2


def attributes(node, file):
    status, mode = os.fstat(file), stat.S_IFDIR | 0o755 if node == ROOT else stat.S_IFREG | 0o644
    return struct.pack("=6Q10I", node, status.st_size, status.st_blocks, 0, 0, 0, 0, 0, 0, mode, 1, 0, 0, 0, 4096, 0)


def answer(operation, node, body, file):
    if operation == INIT:
        return struct.pack("=4I2HI40x", 7, 31, 1 << 17, 0, 12, 9, 1 << 17)
    if operation == LOOKUP:
        return struct.pack("=4Q2I", FILE, 0, 0, 0, 0, 0) + attributes(FILE, file)
    if operation == GETATTR:
        return bytes(16) + attributes(node, file)
    if operation == OPEN:
        return struct.pack("=Q2I", 0, 2, 0)  # FOPEN_KEEP_CACHE
    if operation not in (READ, WRITE, LSEEK):
        raise OSError(errno.ENOSYS, "not served")
    _, offset, amount = struct.unpack_from("=2QI", body)
    if operation == READ:
        return os.pread(file, amount, offset)
    if operation == WRITE:
        return struct.pack("=2I", os.pwrite(file, body[40:], offset), 0)
    return struct.pack("=Q", os.lseek(file, offset, amount))


def serve(path, folder):
    file, device = os.open(path, os.O_RDWR), os.open("/dev/fuse", os.O_RDWR)
    options = f"fd={device},rootmode=40000,user_id=0,group_id=0".encode()
    if ctypes.CDLL(None).mount(b"test", os.fsencode(folder), b"fuse", 0, options) != 0:
        return
    print("mounted", flush=True)
    while request := os.read(device, 1 << 20):
        _, operation, unique, node = struct.unpack_from("=2I2Q", request)
        if operation in (FORGET, INTERRUPT, BATCH_FORGET):
            continue
        try:
            error, reply = 0, answer(operation, node, request[40:], file)
        except OSError as failure:
            error, reply = -failure.errno, b""
        os.write(device, struct.pack("=IiQ", 16 + len(reply), error, unique) + reply)


if __name__ == "__main__":
    serve(*sys.argv[1:])
