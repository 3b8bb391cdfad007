// Catches a stack overflow within a request, as a server may for input that is nested too deeply.
const fs = require('node:fs');
const http = require('node:http');

// An overflow within an executor would reject its promise, and Node itself then sometimes prints an error.
const pending = new Promise(() => {});

function withPromises() {
  pending.then(() => {});
  withPromises();
}

function withFiles() {
  fs.stat('.', () => {});
  withFiles();
}

const server = http.createServer((request, response) => {
  try {
    (request.url === '/promises' ? withPromises : withFiles)();
  } catch {
    response.end('caught');
  }
});
server.listen(0, '127.0.0.1', async () => {
  for (const path of ['/promises', '/files']) console.log(await (await fetch(`http://127.0.0.1:${server.address().port}${path}`)).text());
  process.exit();
});
