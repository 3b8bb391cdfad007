// Runs a .ts file as its build in dist/, as tsx does with one that it compiles in memory.
const { readFileSync } = require('node:fs');

process.setSourceMapsEnabled(true);
require.extensions['.ts'] = (module, filename) => {
  const map = { ...JSON.parse(readFileSync(`${__dirname}/dist/server.cjs.map`)), sources: [filename] };
  const link = `data:application/json;base64,${Buffer.from(JSON.stringify(map)).toString('base64')}`;
  module._compile(readFileSync(`${__dirname}/dist/server.cjs`, 'utf8').replace('server.cjs.map', link), filename);
};
