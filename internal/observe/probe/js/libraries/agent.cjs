// Node's http.Agent, which https.Agent extends. One with maxSockets has a queue for each host.
'use strict';

const { hook } = require('../guard.cjs');
const { newMark } = require('../marks.cjs');
const queues = require('../queues.cjs');
const { before } = require('../wrap.cjs');

/** @typedef {{ agent: any, host: string }} HostQueue */

/** @type {WeakMap<object, Map<string, HostQueue>>} */
const hostsOfAgents = new WeakMap();
/** @type {ReturnType<typeof newMark<{ lease: import('../queues.cjs').Lease | undefined, args: any[] }>>} */
const asks = newMark();
const maxHosts = 8;

/** @type {import('../queues.cjs').QueueKind} */
const hostQueues = {
  name: 'agent',
  size: ({ agent }) => agent.maxSockets,
  resize(/** @type {HostQueue} */ { agent, host }, size) {
    agent.maxSockets = size;
    for (const socket of agent.freeSockets[host]?.slice(Math.max(0, size - (agent.sockets[host]?.length ?? 0))) ?? []) socket.destroy();
    const waiting = agent.requests[host] ?? [];
    delete agent.requests[host];
    for (const request of waiting) agent.addRequest(...(asks.get(request)?.args ?? [request, {}]));
  },
};

/**
 * @param {any} agent
 * @param {any[]} args of addRequest
 */
function ask(agent, args) {
  const [request, options] = args;
  if (!Number.isFinite(agent.maxSockets) || asks.get(request)) return;
  const hosts = hostsOfAgents.get(agent) ?? new Map();
  const host = agent.getName({ ...options, ...agent.options });
  if (!hosts.has(host) && hosts.size < maxHosts) hostsOfAgents.set(agent, hosts.set(host, { agent, host }));
  const lease = hosts.has(host) ? queues.ask(hosts.get(host), hostQueues) : undefined;
  asks.set(request, { lease, args });
  if (!lease) return;
  request.prependOnceListener('socket', hook((socket) => queues.grant(lease, request, socket)));
  request.once('close', hook(() => queues.end(lease)));
}

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'http.Agent',
  started: () => before(require('node:http').Agent.prototype, 'addRequest', ask),
};
