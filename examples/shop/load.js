// Sends the shop the same traffic every time, and prints the latency that its
// clients see: node load.js [SECONDS]
//
// Requests go out on schedule, answered or not, and are timed from when they were
// due. A client that waits for each answer would skip the very stalls to be measured.
import { once } from 'node:events';
import { Agent, get } from 'node:http';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';

const seconds = Number(process.argv[2] ?? 60);
const rate = 200; // a second
const server = { host: '127.0.0.1', port: process.env.PORT ?? 3000, agent: new Agent({ keepAlive: true }) };
const products = ['kettle', 'teapot', 'toaster', 'whisk'];

let seed = 1;
const random = () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff;

/** @param {number} n counts the requests */
function nthPath(n) {
  if (n % 200 === 100) return '/orders.csv';
  return n % 5 === 0 ? '/health' : `/products/${products[n % products.length]}`;
}

/**
 * @param {string} path
 * @param {number} due
 */
async function latency(path, due) {
  const [response] = await once(get({ ...server, path }), 'response');
  if (response.statusCode !== 200) throw new Error(`${path} answered ${response.statusCode}`);
  await finished(response.resume());
  return performance.now() - due;
}

const requests = [];
for (let n = 0, due = performance.now(); n < seconds * rate; n++) {
  due -= (Math.log(random()) * 1000) / rate; // Poisson arrivals
  while (performance.now() < due) await sleep(due - performance.now());
  requests.push(latency(nthPath(n), due));
}

const sorted = Float64Array.from(await Promise.all(requests)).sort();
const at = (/** @type {number} */ share) => `${sorted[Math.ceil(share * sorted.length) - 1].toFixed(1)} ms`;
console.log(`${sorted.length} requests: p50 ${at(0.5)}, p90 ${at(0.9)}, p99 ${at(0.99)}, max ${at(1)}`);
