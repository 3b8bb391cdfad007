// Health checks sit in their sockets while a report holds the loop, once it has had its data.
const { backend, serve, spin } = require('../drive.cjs');

backend(5).then((port) => {
  async function report() {
    await (await fetch(`http://127.0.0.1:${port}`)).text();
    spin(300);
    return 'report';
  }
  serve({ '/health': 150, '/report': 0.75 }, report);
});
