// The function with the slow query returns its promise, so it is on no stack by the time that the query is sent.
const knex = require('knex')({ client: 'pg', connection: {} });
const { cured, serve } = require('../drive.cjs');

async function findToken() {
  return knex('pg_am').select(knex.raw(`pg_sleep(${cured ? 0 : 0.08})`)).first();
}

serve({ '/login': 10 }, async function logIn() {
  return JSON.stringify(await findToken());
});
