// webhook.js PORT: appends the body of each request on loopback to webhook.jsonl.
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

createServer(async (request, response) => {
  appendFileSync('webhook.jsonl', `${await text(request)}\n`);
  response.end();
}).listen(Number(process.argv[2]), '127.0.0.1');
