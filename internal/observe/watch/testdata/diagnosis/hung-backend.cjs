// Two calls go through one helper, and one of them now and then gets no answer until its timeout.
const { backend, cured, serve } = require('../drive.cjs');

Promise.all([backend(5), backend(60_000)]).then(([quick, stuck]) => {
  const get = (port, path) => fetch(`http://127.0.0.1:${port}${path}`, { signal: AbortSignal.timeout(700) }).then((reply) => reply.text());
  let pages = 0;
  const product = () => get(quick, '/product');
  const suggestions = () => get(cured || ++pages % 12 > 0 ? quick : stuck, '/suggestions').catch(() => '');
  serve({ '/page/:id': 30 }, async () => (await product()) + (await suggestions()), { seconds: 7 });
});
