"""Uses native memory that Python's own tools cannot see: an SQLite database, zlib streams and threads."""

import sqlite3
import threading
import zlib

database = sqlite3.connect(":memory:")
database.execute("create table events (id integer primary key, body text)")
database.executemany("insert into events (body) values (?)", ((f"event {n} " * 20,) for n in range(100_000)))

streams = [zlib.compressobj() for _ in range(200)]
workers = [threading.Thread(target=stream.compress, args=(b"log line\n" * 1000,)) for stream in streams[:8]]
for worker in workers:
    worker.start()
for worker in workers:
    worker.join()
