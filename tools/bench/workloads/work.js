// Parses, compresses and hashes, so that V8, zlib and OpenSSL all allocate.
const crypto = require('crypto');
const zlib = require('zlib');

let total = 0;
for (let round = 0; round < 2500; round++) {
  const rows = Array.from({length: 200}, (_, id) => ({id, round, name: `user${id * round}`}));
  const packed = zlib.gzipSync(JSON.stringify(rows), {level: 1});
  total += JSON.parse(zlib.gunzipSync(packed).toString()).length;
  total += crypto.createHash('sha256').update(packed).digest().length;
}
console.log(total);
