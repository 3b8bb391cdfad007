// Answers one request of its own.
const server = require('node:http').createServer((_request, response) => response.end(`user ${process.getuid()}`));
server.listen(0, '127.0.0.1', async () => {
  console.log(await (await fetch(`http://127.0.0.1:${server.address().port}/hello`)).text());
  process.exit();
});
