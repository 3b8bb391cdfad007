// Every request shares one connection, so a quick query waits behind the slower ones.
const pg = require('pg');
const { cured, serve } = require('../drive.cjs');

const database = cured ? new pg.Pool() : new pg.Client();
const search = () => database.query('select pg_sleep(0.03) from pg_am limit 1');
const findUser = () => database.query('select 1 from pg_user');
database.connect().then((client) => {
  client?.release?.();
  serve({ '/search': 20, '/user': 60 }, async (path) => String((await (path === '/search' ? search() : findUser())).rowCount));
});
