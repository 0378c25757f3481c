"""Allocates from threads and child processes, and trades blocks with libc through ctypes."""

import ctypes
import json
import os
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor


def digest(count: int) -> int:
    text = json.dumps([{"number": n, "text": str(n) * 5} for n in range(count)])
    return zlib.crc32(zlib.compress(repr(json.loads(text)).encode()))


with ThreadPoolExecutor(3) as threads:
    print(list(threads.map(digest, [1000, 2000, 3000])), flush=True)

if os.fork() == 0:
    print(digest(500), flush=True)
    os._exit(0)
print(os.wait()[1], subprocess.check_output(["/usr/bin/env"], env={"ONLY": "this"}))

libc = ctypes.CDLL("libc.so.6")
program = ctypes.CDLL(None)
for source, sink in [(libc, program), (program, libc)]:
    source.strdup.restype = source.malloc.restype = ctypes.c_void_p
    sink.free(ctypes.c_void_p(source.strdup(b"text")))
    sink.free(ctypes.c_void_p(source.malloc(1 << 20)))
