// Allocates from generated code, a worker, the thread pool and a child process.
const { execFileSync } = require("child_process");
const { Worker, isMainThread, parentPort } = require("worker_threads");
const zlib = require("zlib");

function digest(count) {
  let sum = 0;
  for (let size = 1; size <= count; size++) sum += Buffer.alloc(size, size).at(-1);
  return sum;
}

if (isMainThread) {
  new Worker(__filename).on("message", (sum) => {
    console.log(sum, digest(5000), execFileSync("/usr/bin/env", { env: { ONLY: "this" } }).toString());
    zlib.gzip(Buffer.alloc(1 << 20), (error, packed) => console.log(error, packed.length));
  });
} else {
  parentPort.postMessage(digest(3000));
}
