// A consumer's BLPOP is sent on the connection that requests use.
const Redis = require('ioredis');
const { cured, serve } = require('../drive.cjs');

const redis = new Redis({ host: '127.0.0.1', port: process.env.REDIS_PORT });
const consumer = cured ? redis.duplicate() : redis;
const nextMail = () => consumer.blpop(`mail:${process.pid}`, 0.3);

(async () => {
  for (;;) await nextMail();
})();
serve({ '/health': 10, '/session': 20 }, () => redis.get('session'));
