// Its worker runs as nobody, and answers one request.
const cluster = require('node:cluster');

if (cluster.isPrimary) {
  cluster.setupPrimary({ uid: 65534, gid: 65534 });
  cluster.fork().on('exit', (code) => process.exit(code));
} else {
  require('./answers.cjs');
}
