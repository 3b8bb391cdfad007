// A shop with a common fault: a rare route holds the loop, and all the others wait.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';

import Fastify from 'fastify';

const orders = Array.from({ length: 20_000 }, (_, id) => ({ id, cents: 500 + ((id * 7919) % 20_000) }));
const dollars = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' });

/** @param {{ id: number, cents: number }} order */
function csvLine(order) {
  const checksum = createHash('sha256').update(JSON.stringify(order)).digest('hex');
  return `${order.id},"${dollars.format(order.cents / 100)}",${checksum.slice(0, 8)}\n`;
}

const app = Fastify();

app.get('/health', async () => ({ ok: true }));

app.get('/products/:slug', async (request) => {
  await sleep(5); // in place of a database
  return { product: request.params, inStock: true };
});

app.get('/orders.csv', async (_request, reply) => {
  let csv = 'id,total,checksum\n';
  orders.forEach((order) => (csv += csvLine(order)));
  return reply.type('text/csv').send(csv);
});

console.log('listening on', await app.listen({ host: '127.0.0.1', port: Number(process.env.PORT ?? 3000) }));
