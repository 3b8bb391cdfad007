// Two calls go through one helper, and one of them now and then gets no answer until its timeout.
const { backend, cured, serve } = require('../drive.cjs');

backend(5).then((port) => {
  const get = (path) => fetch(`http://127.0.0.1:${port}${path}`, { signal: AbortSignal.timeout(700) }).then((reply) => reply.text());
  let pages = 0;
  const product = () => get('/product');
  const suggestions = () => get(cured || ++pages % 12 > 0 ? '/suggestions' : '/suggestions?hang').catch(() => '');
  serve({ '/page/:id': 30 }, async () => (await product()) + (await suggestions()), { seconds: 7 });
});
