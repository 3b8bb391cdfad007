// A backend never answers, and every request goes on without it after a timeout.
const { setTimeout: sleep } = require('node:timers/promises');

const { backend, cured, serve } = require('../drive.cjs');

backend(5).then((port) => {
  const suggestions = async () => (await fetch(`http://127.0.0.1:${port}/suggestions${cured ? '' : '?hang'}`)).text();
  serve({ '/page/:id': 20 }, () => Promise.race([suggestions(), sleep(400, 'none')]));
});
