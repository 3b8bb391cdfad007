// WAIT is how long /slow takes, in milliseconds, unless it answers at once with STATUS. With DIE it fails at its first request.
'use strict';

const fs = require('node:fs');
const http = require('node:http');

fs.appendFileSync('pids', `${process.pid}\n`);
http.createServer((request, response) => {
  if (process.env.DIE === 'yes') throw new Error('out of luck');
  if (request.url.startsWith('/slow') && process.env.STATUS) response.writeHead(Number(process.env.STATUS)).end();
  else if (request.url.startsWith('/slow')) setTimeout(() => response.end(), Number(process.env.WAIT ?? 5));
  else response.end();
}).listen(0, '127.0.0.1');
