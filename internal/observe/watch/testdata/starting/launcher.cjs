// Starts the server as launchers do, with options of its own and by Node's full path.
const { execFileSync, execSync, fork, spawn, spawnSync } = require('node:child_process');
const { parseArgs } = require('node:util');

const own = '--max-old-space-size=99 --require ./starting/own.cjs';
const options = { stdio: 'inherit', env: { NODE_OPTIONS: own } };
({
  spawn: () => spawn(process.execPath, ['server.mjs'], options),
  spawnSync: () => spawnSync(process.execPath, ['server.mjs'], options),
  execFileSync: () => execFileSync(process.execPath, ['server.mjs'], options),
  execSync: () => execSync(`"${process.execPath}" server.mjs`, options),
  envFile: () => spawn(process.execPath, ['--env-file=starting/options.env', 'server.mjs'], { stdio: 'inherit' }),
  ifUnset() {
    process.env.NODE_OPTIONS ??= own;
    fork('server.mjs');
  },
  parsed() {
    const args = process.env.NODE_OPTIONS.split(' ');
    const { values } = parseArgs({ args, options: { require: { type: 'string' }, 'max-old-space-size': { type: 'string' } } });
    fork('server.mjs', { env: { NODE_OPTIONS: `--max-old-space-size=${values['max-old-space-size']} --require ${values.require}` } });
  },
})[process.argv[2]]();
