// A route's hashes take every one of libuv's threads, and a route that reads a file now and then waits behind them.
const { pbkdf2 } = require('node:crypto');
const { readFile } = require('node:fs/promises');
const { promisify } = require('node:util');
const { cured, serve } = require('../drive.cjs');

const derive = promisify(pbkdf2);
const hash = () => derive('word', 'salt', 60_000, 64, 'sha512');
async function logIn() {
  await Promise.all(Array.from({ length: cured ? 1 : 4 }, hash));
  return 'ok';
}
serve({ '/page/:id': 60, '/login': 3 }, (url) => (url === '/login' ? logIn() : readFile(__filename)), { seconds: 7 });
