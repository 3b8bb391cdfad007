const cluster = require('node:cluster');
cluster.setupPrimary({ exec: 'server.mjs' });
for (let i = 0; i < Number(process.argv[2]); i++) cluster.fork();
cluster.on('exit', (worker, code, signal) => signal === 'SIGKILL' && cluster.fork());
