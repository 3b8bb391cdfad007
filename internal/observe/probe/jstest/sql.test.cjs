'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const mysql = require('../js/protocols/mysql.cjs');
const { describeSql } = require('../js/sql.cjs');

test('a statement is named by its verb and its table', () => {
  for (const [sql, name] of [
    ['select "a"."id" from "public"."Ticket" where id = $1', 'SELECT Ticket'],
    ['SELECT (select max(id) from tags) FROM posts', 'SELECT posts'],
    ['SELECT COUNT(*) FROM (SELECT id FROM posts) AS sub', 'SELECT posts'],
    ['/* from audit */ with old as (select 1 from a) delete from carts', 'DELETE carts'],
    ["insert into events values ('from x')", 'INSERT events'],
    ['update orders set paid = true', 'UPDATE orders'],
    ['select $1::int, pg_sleep(1)', 'SELECT pg_sleep'],
    ['select * from counters where name = $1 limit 1 for update', 'SELECT counters FOR UPDATE'],
    ['select * from jobs for update skip locked', 'SELECT jobs'],
    ["select * from notes where text = 'for update'", 'SELECT notes'],
    ['SET application_name = bare', 'SET'],
    ['', 'SQL'],
  ]) {
    assert.equal(describeSql(sql, 'postgres').name, name);
  }
});

test('lists of any length are one statement', () => {
  const shape = (sql) => describeSql(sql, 'mysql').statement;
  assert.equal(shape('select a from `t` where id in (1, 2.5e-3, 0x1F) and b = "x"'), 'select a from `t` where id in (?) and b = ?');
  assert.equal(shape("insert into t values (1, 'a'), (2, 'b')"), shape("insert into t values (3, 'c')"));
});

test('a statement says where the rest of it is dropped', () => {
  assert.equal(describeSql("select a from t where b = 'it\\'s' or c = 1", 'mysql').statement, 'select a from t where b = ? …');
});

test("a query's attributes are not read as its text", () => {
  const packet = Buffer.from('\x0c\0\0\0\x03\x01\x01secretabc', 'latin1');
  assert.equal(mysql.read(packet, new Map())[0].name, 'SQL');
});

test('no literal survives, however it is quoted, and wherever the text is cut', () => {
  let seed = 1;
  const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
  const junk = () => Array.from({ length: 4 }, () => pick(['', ' ', "'", '"', '`', '\\', '$', '$$', '--', '#', '/*', '*/', '\n', ' from ', 'é', ')'])).join('');
  const value = () => `${junk()}SECRET${junk()} SECRET ${junk()}`;
  const doubled = (quote) => () => quote + value().replaceAll(quote, quote + quote) + quote;
  const escaped = (quote) => () => quote + value().replace(/[\\'"]/g, '\\$&') + quote;
  const comments = [() => `/* ${value().replace(/[*/]/g, '')} */`, () => `-- ${value().replaceAll('\n', '')}\n`, () => '7355608', () => '7355608.5e+3'];
  const dialects = [
    ['postgres', [doubled("'"), () => `E${escaped("'")()}`, () => `$tag$${value()}$tag$`, () => `U&${doubled("'")()}`, () => '/* /* a */ SECRET */']],
    ['postgres', [escaped("'")]], // with standard_conforming_strings off
    ['mysql', [escaped("'"), escaped('"'), () => `# ${value().replaceAll('\n', '')}\n`]],
    ['mysql', [doubled("'"), doubled('"')]], // with NO_BACKSLASH_ESCAPES
  ];
  for (let round = 0; round < 20_000; round++) {
    const [dialect, literals] = pick(dialects);
    const literal = () => pick([...literals, ...literals, ...comments])();
    const whole = `${pick(['select', 'update t set a =', 'call', ''])} ${literal()} , ${literal()} from t where b = ${literal()}`;
    const sql = pick([whole, whole.slice(0, seed % whole.length)]);
    assert.doesNotMatch(JSON.stringify(describeSql(sql, dialect)), /SECR|7355/i, `${dialect}: ${sql}`);
  }
});
