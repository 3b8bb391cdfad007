// Every request shares one connection, so a quick query waits behind the slower ones.
const mysql = require('mysql2');
const { cured, serve } = require('../drive.cjs');

const options = { host: '127.0.0.1', port: Number(process.env.MYSQL_PORT), user: 'root' };
const database = (cured ? mysql.createPool(options) : mysql.createConnection(options)).promise();
const search = () => database.query('select sleep(0.03) from mysql.user limit 1');
const findUser = () => database.query('select 1 from mysql.db');
serve({ '/search': 20, '/user': 60 }, async (path) => String((await (path === '/search' ? search() : findUser())).length));
