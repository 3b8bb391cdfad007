// A timer's job takes every one of libuv's threads, and a route that reads a file waits behind it.
const { pbkdf2 } = require('node:crypto');
const { readFile } = require('node:fs/promises');
const { promisify } = require('node:util');
const { cured, serve } = require('../drive.cjs');

const derive = promisify(pbkdf2);
const rehash = () => derive('word', 'salt', 100_000, 64, 'sha512');
async function rehashAll() {
  if (!cured) await Promise.all(Array.from({ length: 8 }, rehash));
  else for (let i = 0; i < 8; i++) await rehash();
}
setInterval(rehashAll, 1200).unref();
serve({ '/page/:id': 60 }, () => readFile(__filename), { seconds: 7 });
