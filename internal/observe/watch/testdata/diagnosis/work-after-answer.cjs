// One route puts some work off until after its answer, on a service too busy for every request to be followed.
const { cured, serve, spin } = require('../drive.cjs');

function audit() {
  spin(cured ? 1 : 45);
}
serve({ '/order': 4, '/item': 300 }, async (path) => {
  if (path === '/order') setTimeout(audit, 30);
  await new Promise(setImmediate);
  spin(0.5);
});
