// Stands in for NESO on loopback: 300 g/kWh, but 100 from 02:00 to 04:00 UTC. It notes its port and each request in files.
import fs from 'node:fs';
import http from 'node:http';

const halfHour = 1800e3;
const stamp = (time) => new Date(time).toISOString().slice(0, 16) + 'Z';

const server = http.createServer((request, reply) => {
  fs.appendFileSync('neso.log', request.url + '\n');
  const [at, end] = request.url.split('/intensity/')[1].split('/');
  const asked = Date.parse(at);
  const [from, to] = { fw48h: [asked, asked + 96 * halfHour], pt24h: [asked - 48 * halfHour, asked] }[end] ?? [
    asked,
    Date.parse(end),
  ];
  const data = [];
  for (let time = from - (from % halfHour); time < to; time += halfHour) {
    const forecast = [2, 3].includes(new Date(time).getUTCHours()) ? 100 : 300;
    const actual = time + halfHour < Date.now() ? forecast + 10 : null;
    data.push({ from: stamp(time), to: stamp(time + halfHour), intensity: { forecast, actual } });
  }
  reply.end(JSON.stringify({ data }));
});
server.listen(0, '127.0.0.1', () => fs.writeFileSync('neso.port', `${server.address().port}\n`));
