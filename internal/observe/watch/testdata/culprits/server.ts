// dist/ is this file after:
// esbuild server.ts --platform=node --format=cjs --minify --sourcemap --sources-content=false --outfile=dist/server.cjs
import { pbkdf2Sync } from 'node:crypto';
import { createServer } from 'node:http';

function renderReport(length: number): number {
  let sum = 0;
  for (let i = 0; i < length; i++) sum = (sum + i) % 1009;
  return sum;
}

function checkPassword(password: string): string {
  return pbkdf2Sync(password, 'salt', 1_000_000, 32, 'sha256').toString('hex');
}

const server = createServer(async (request, response) => {
  await new Promise(setImmediate);
  if (request.url === '/report') renderReport(1e8);
  if (request.url === '/login') checkPassword('sample');
  if (request.url === '/endless') renderReport(Infinity);
  response.end();
});

server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${(server.address() as { port: number }).port}`));
