// A bookshop with three faults, for tuneloop to find. It needs only Node.
'use strict';

const http = require('node:http');

const { startWarehouse } = require('./warehouse.js');

// Every call to the warehouse goes through this.
const agent = new http.Agent({ keepAlive: true, maxSockets: 2 });
let warehousePort = 0;

const books = Array.from({ length: 11000 }, (_, id) => ({ id, title: `Book ${id}`, author: `Author ${(id * 7919) % 9000}` }));

/** @param {string} path */
function askWarehouse(path) {
  return new Promise((resolve, reject) => {
    http.get({ host: '127.0.0.1', port: warehousePort, path, agent }, (answer) => answer.resume().on('end', resolve)).on('error', reject);
  });
}

/** @param {number} id */
async function showBook(id) {
  await askWarehouse(`/stock/${id}`);
  return books[id];
}

async function showShelf() {
  const shelf = books.slice(0, 12);
  for (const book of shelf) await askWarehouse(`/price/${book.id}`);
  return shelf;
}

function listAuthors() {
  const authors = books.map((book) => book.author);
  return authors.filter((author, index) => authors.indexOf(author) === index).length;
}

/** @param {string} url */
function route(url) {
  if (url.startsWith('/books/')) return showBook(Number(url.split('/')[2]));
  if (url === '/shelf') return showShelf();
  if (url === '/authors') return listAuthors();
  return 'ok';
}

const server = http.createServer(async (request, response) => {
  response.end(JSON.stringify(await route(request.url ?? '/')));
});

startWarehouse().then((port) => {
  warehousePort = port;
  server.listen(Number(process.env.PORT ?? 0), '127.0.0.1', () => console.log(`The bookshop is at http://127.0.0.1:${Object(server.address()).port}`));
});
