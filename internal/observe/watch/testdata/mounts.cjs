// Express routes whose mounts are gone by the time that they are answered.
const express = require('express');

const { Router } = express;
const answer = (_request, response) => response.end();
const pass = (_request, _response, next) => next();
const fail = (_request, _response, next) => next(new Error());

const api = Router()
  .use('/users', Router().get('/:id', fail))
  .use('/orders', Router().get('/:id', fail))
  .use((_error, _request, response, _next) => response.sendStatus(500));
const org = Router({ mergeParams: true }).use('/v:version', Router({ mergeParams: true }).get('/repos/:repo', answer));

const server = express()
  .use('/:language', pass)
  .use('/api', api)
  .use('/orgs/:org', org)
  .use('/posts', Router().get('/', pass).get('/:id', pass))
  .use('/tags', Router().get('/', pass).get('/:id', pass))
  .use('/admin', express().get('/:page', answer))
  .get(['/a/:colour', '/b/:colour'], answer)
  .use(answer)
  .listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
