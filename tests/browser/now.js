// Run by cluster/portal_now.bats, inside the cluster. The four GPUs of alice's job $JOB were busy, and now draw 50 W.
// The tests move the browser's clock forward, so that they need not wait for a refresh.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { expectFailedLoads, linkFor, output, portal, visit } from './visit.js';

const { JOB: job, JOB_NAME: jobName } = process.env;
const patience = Number(process.env.PATIENCE_SECONDS ?? 90) * 1000;

const wattsIn = (text) => Number(/[\d.]+/.exec(text.replace(',', ''))) * (text.includes('kW') ? 1000 : 1);
const assertNear = (watts, truth) => assert.ok(Math.abs(watts - truth) <= 0.05 * truth, `${watts} W, not ${truth} W`);
const statusOf = (page) => page.locator('#now [role=status]').textContent();
const readAt = async (page) =>
  Date.parse(
    (await page.locator('#now time').textContent()).replace(' ', 'T').replace(/ UTC$/, 'Z').replace(' UTC', ''),
  );

// Each row of the refreshed table, with its cells by their headings.
const rowsOf = (page) =>
  page.$eval('#now table', ({ rows: [head, ...rows] }) =>
    rows.map((row) =>
      Object.fromEntries([...row.cells].map((cell, at) => [head.cells[at].textContent, cell.textContent])),
    ),
  );

async function open(page, user, path) {
  await page.clock.install();
  await page.goto(linkFor(user));
  await page.goto(portal + path);
}

// Lets the page refresh itself until the check passes.
async function refreshUntil(page, check) {
  for (const deadline = Date.now() + patience; ; await pause(700)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    // A jump of the clock would end a request that is on its way.
    const ends = ['requestfinished', 'requestfailed'].map((event) => page.waitForEvent(event, { timeout: 5000 }));
    const reply = Promise.any(ends).catch(() => {});
    await page.clock.fastForward(30_000);
    await reply;
  }
}

visit("an operator's pages tell the present from a mean, and the tiles add up", portal, {}, async (page) => {
  await open(page, 'root', '/policy');
  const [row] = await rowsOf(page);
  assertNear(wattsIn(row['Power now']), 50);
  assert.ok(wattsIn(row['Mean power']) > 60);
  assert.match(row['Use now'], /^0%/);
  assert.match(await page.locator('#now').textContent(), /a mean is over the job's whole run/);
  const first = await readAt(page);
  await refreshUntil(page, async () => assert.ok((await readAt(page)) > first));

  await page.goto(`${portal}/cluster`);
  const tiles = () =>
    page.$$eval('#now .tile', (all) =>
      Object.fromEntries(all.map((tile) => [tile.firstChild.textContent, tile.children[0].textContent])),
    );
  // Each node has a CPU at 50 W and two GPUs.
  await refreshUntil(page, async () => assertNear(wattsIn((await tiles())['Power now']), 300));
  writeFileSync('n1/gpu0.watts', '250');
  await refreshUntil(page, async () => assertNear(wattsIn((await tiles())['Power now']), 500));
  const { 'Power now': all, Jobs: jobs, Idle: idle, System: system } = await tiles();
  assert.ok(Math.abs(wattsIn(jobs) + wattsIn(idle) + wattsIn(system) - wattsIn(all)) <= 2);
  const [waster] = await rowsOf(page);
  assert.equal(waster.Job, job);
  assert.match(waster.Now, /3 of its 4 GPUs are idle/);
  assert.match(await page.locator('#now').textContent(), /mean over the readings of the last 8(\.0)?s.*Read at/s);
});

visit(
  "a job's Now follows its GPUs, and says when the hub is lost or the session ends",
  portal,
  {},
  async (page, faults) => {
    await open(page, 'alice', `/jobs/${job}`);
    const first = await readAt(page);
    assert.ok(Math.abs(first - Date.now()) < 60_000);
    await page.getByRole('region', { name: 'Now' }).focus();
    writeFileSync('n1/gpu0.watts', '350');
    await refreshUntil(page, async () => assertNear(wattsIn((await rowsOf(page))[1].Power), 350));
    assert.ok((await readAt(page)) > first);
    assert.equal(await page.evaluate(() => document.activeElement.ariaLabel), 'Now');
    assert.equal(await statusOf(page), '');

    await page.context().setOffline(true);
    await refreshUntil(page, async () => assert.match(await statusOf(page), /does not answer.*figures are from 20/));
    await page.context().setOffline(false);
    await refreshUntil(page, async () => assert.equal(await statusOf(page), ''));

    await page.request.post(`${portal}/sign-out`, { form: { sign: 'out' } });
    await refreshUntil(page, async () => assert.match(await statusOf(page), /Your session has ended/));
    await page.getByRole('button', { name: 'Sign in again' }).click();
    await page.getByRole('heading', { name: 'Sign in' }).waitFor();
    await page.goto(linkFor('alice'));
    assert.equal(page.url(), `${portal}/jobs/${job}`);
    expectFailedLoads(faults, /DISCONNECTED|401/);
  },
);

visit('the list and the page of a job notice its end, and then the page asks no more', portal, {}, async (page) => {
  await open(page, 'alice', `/jobs/${job}#2-11`);
  const list = await page.context().browser().newPage();
  await open(list, 'alice', '/jobs');
  const first = await readAt(list);
  await refreshUntil(list, async () => assert.ok((await readAt(list)) > first));
  assert.equal((await rowsOf(list))[0].Name, jobName);

  output('scancel', job);
  await refreshUntil(list, async () => assert.match(await list.locator('#now').textContent(), /None of your jobs/));
  await refreshUntil(page, async () => assert.match(await statusOf(page), /This job has ended/));
  const asked = [];
  page.on('request', (request) => asked.push(request.url()));
  await page.clock.fastForward(600_000);
  await page.getByRole('button', { name: 'Show its final figures' }).click();
  await page.locator('#now').waitFor({ state: 'detached' });
  assert.equal(await page.locator('#charts[data-view]').getAttribute('data-view'), '2,11');
  assert.deepEqual(
    asked.filter((address) => address.includes('/now/')),
    [],
  );
});
