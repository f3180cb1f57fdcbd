// Run by cluster/finding.bats, inside the cluster, which has the jobs that are named here.
// With $SCREENSHOTS, it leaves pictures of each page in that folder.
import assert from 'node:assert/strict';
import { linkFor, output, portal, visit } from './visit.js';

/** @typedef {import('playwright-core').Page} Page */

const { REQUEUED: requeued, TASK: task, RAW_ID: rawId, WAITING: waiting, SCREENSHOTS: screenshots } = process.env;

/** @type {(page: Page, label: string, table?: string) => Promise<string[]>} */
const column = (page, label, table = 'Jobs') =>
  page.getByRole('region', { name: table, exact: true }).locator(`td[data-label=${label}]`).allTextContents();

/** @type {(page: Page) => Promise<string>} */
const textOf = (page) => page.locator('main').innerText();

/** @type {(page: Page, target: import('playwright-core').Locator) => Promise<unknown>} */
const open = (page, target) => Promise.all([page.waitForEvent('load'), target.click()]);

/** @type {(page: Page, name: string) => Promise<unknown>} */
const follow = (page, name) => open(page, page.getByRole('link', { name, exact: true }).first());

/** @type {(page: Page) => Promise<unknown>} */
const submit = (page) => open(page, page.getByRole('button', { name: 'Show' }));

/** @type {(page: Page, text: string) => Promise<string[]>} */
async function search(page, text) {
  await page.getByRole('searchbox').fill(text);
  await submit(page);
  return column(page, 'Job');
}

visit('one box finds a job by its id, its name or a part of that', portal, {}, async (page) => {
  await page.goto(linkFor('alice'));
  for (const text of ['Train-ResNet', 'resnet', 'train*', ' 9001 '])
    assert.deepEqual(await search(page, text), ['9001'], text);
  assert.deepEqual(await search(page, '77001'), ['9007'], 'a name of digits');
  assert.deepEqual(await search(page, '9002, 9003'), ['9003', '9002'], 'ids from before the period');
  assert.deepEqual(await search(page, rawId), [task], "a task's own SLURM_JOB_ID");
  assert.deepEqual(await search(page, '9011'), [], "another's job");
  assert.deepEqual(await search(page, 'ancient'), []);
  await follow(page, 'Search all time');
  assert.deepEqual(await column(page, 'Job'), ['9002']);
  await page.goto(`${portal}/jobs/resnet`);
  assert.deepEqual(await column(page, 'Job'), ['9001']);

  await page.goto(linkFor('bob'));
  assert.deepEqual(await search(page, '9002'), ['9002'], "an old job of a coordinator's member");
  assert.deepEqual(await column(page, 'User'), ['alice']);
  assert.deepEqual(await search(page, '9012'), [], 'a job of another account');
  assert.deepEqual(await search(page, 'resnet'), []);
  await follow(page, 'Search all time and all users');
  assert.deepEqual(await column(page, 'Job'), ['9001']);
});

visit('a wrong argument gives the form and a message', portal, {}, async (page, faults) => {
  await page.goto(linkFor('alice'));
  const everywhere = ['/jobs?', '/jobs/9100?', '/advice?', '/projects?', '/projects/chem?', '/workflows?'];
  for (const [path, message] of [
    ...everywhere.map((start) => [`${start}since=soon`, /'soon' is neither a time/]),
    ['/workflows/run?run=last&until=soon', /'soon' is neither a time/],
    ['/projects?period=2020-13', /'2020-13' is not a period/],
    ['/projects?period=7d&period=90d', /'7d,90d' is not a period/],
    ['/projects?since=2021&until=2020', /must end after it begins/],
    ['/projects?user=bob', /no argument 'user'/],
    ['/jobs?state=broken', /'broken' is not one of Slurm's states/],
    ['/jobs?page=0', /from 1 to 2000/],
    ['/jobs?sort=<b>size', /'<b>size' is not an order/],
  ]) {
    assert.equal((await page.goto(portal + path)).status(), 400, path);
    assert.match(await page.getByRole('alert').textContent(), message);
    assert.equal(await page.locator('form.filters').count(), 1);
  }
  await page.getByLabel('Order').selectOption('energy');
  await submit(page);
  assert.equal((await column(page, 'Job'))[0], '9006');
  await page.goto(`${portal}/jobs?page=9`);
  await follow(page, 'Go to its last page');
  assert.ok((await column(page, 'Job')).includes('9001'));
  assert.deepEqual(
    faults.splice(0).filter((fault) => !fault.includes('status of 400')),
    [],
  );
});

visit("each attempt's row opens that attempt, which links the other", portal, {}, async (page) => {
  await page.goto(linkFor('alice'));
  for (const [id, state] of [
    [requeued, 'REQUEUED'],
    ['9010', 'FAILED'],
  ]) {
    await page.goto(`${portal}/jobs?job=${id}`);
    assert.deepEqual(await column(page, 'State'), ['completed restart 1', `${state.toLowerCase()} first attempt`]);
    await open(page, page.getByRole('row', { name: 'first attempt' }).getByRole('link'));
    assert.match(await page.locator('header').innerText(), new RegExp(state));
    await follow(page, 'restart 1');
    assert.match(await page.locator('header').innerText(), /restart 1[^]*COMPLETED/);
    await page.goto(`${portal}/jobs/${id}`);
    await follow(page, 'first attempt');
    assert.match(await page.locator('header').innerText(), new RegExp(state));
  }
});

visit('calendar periods can be chosen, and links keep them', portal, {}, async (page) => {
  await page.goto(linkFor('alice'));
  const ofMonths = async () => (await column(page, 'Name')).filter((name) => name.endsWith('-month'));
  await follow(page, 'Last month');
  assert.deepEqual(await ofMonths(), ['of-last-month']);
  await submit(page);
  assert.deepEqual(await ofMonths(), ['of-last-month'], 'the form keeps the period');
  await follow(page, 'This month');
  assert.deepEqual(await ofMonths(), ['of-this-month']);

  await page.getByLabel('From').fill('2020-03-01');
  await page.getByLabel('To the start of').fill('2020-04-01');
  await submit(page);
  assert.deepEqual(await column(page, 'Job'), ['9002']);
  for (const name of ['Advice', 'Workflows', 'Projects', 'chem', 'These jobs']) {
    await follow(page, name);
    assert.match(await page.locator('.periods').innerText(), /2020-03-01 to 2020-03-31/, name);
  }
  assert.deepEqual(await column(page, 'Job'), ['9002']);
  await follow(page, '7 days');
  assert.ok((await column(page, 'Job')).includes('9001'), 'a choice replaces the dates');

  for (const [address, ...options] of [
    ['period=2020', '--since', '2020', '--until', '2021'],
    ['period=2020-04', '--since', '2020-04', '--until', '2020-05'],
    ['until=2020-04', '--until', '2020-04'],
    ['since=2020-03-15T13:30&until=100d', '--since', '2020-03-15T13:30', '--until', '100d'],
  ]) {
    await page.goto(`${portal}/jobs?${address}`);
    const jobs = JSON.parse(output('sjoule', 'jobs', '--user', 'alice', '--format', 'json', ...options));
    assert.ok(jobs.length > 0);
    assert.deepEqual(await column(page, 'Job'), jobs.map(({ job }) => job.id).reverse(), address);
  }
});

visit('an array shows its failures, keeps the filter, and has a page of all its tasks', portal, {}, async (page) => {
  await page.goto(linkFor('alice'));
  await search(page, 'sweep');
  assert.deepEqual(await column(page, 'State'), ['2 failed 1 timeout 57 completed']);
  await page.getByLabel('State').selectOption('failed or timed out');
  assert.deepEqual(await search(page, ''), ['9009', '9008', '9100_*']);
  await follow(page, '9100_*');
  assert.deepEqual(await column(page, 'Job', 'Tasks'), ['9100_60', '9100_59', '9100_58']);
  assert.match(await textOf(page), /^Array 9100 sweep[^]*60 tasks[^]*57 completed[^]*Energy\s+>\*60 kWh/);
  await follow(page, 'Show all tasks');
  const first = await column(page, 'Job', 'Tasks');
  await follow(page, 'Next');
  assert.equal(new Set([...first, ...(await column(page, 'Job', 'Tasks'))]).size, 60);
  await follow(page, '2 failed');
  await follow(page, '9100_58');
  await follow(page, 'All of array 9100');
  assert.equal(page.url(), `${portal}/jobs/9100`);

  await page.goto(`${portal}/jobs?state=pd`);
  await follow(page, `${waiting}_[1-5]`);
  assert.match(await textOf(page), /^Array \d+ held[^]*5 pending/);
  await page.goto(`${portal}/jobs/12345678`);
  assert.match(await textOf(page), /^Array 12345678 wide[^]*1,001 cancelled/);

  await page.goto(linkFor('nobody'));
  const refusal = async (id) => (await (await page.request.get(`${portal}/jobs/${id}`)).text()).replaceAll(id, 'ID');
  assert.equal(await refusal('9100'), await refusal('99999'), "another's array is as an unknown job");
});

visit('the advice across jobs is that of sjoule advise, for those who may see them', portal, {}, async (page) => {
  const habits = JSON.parse(output('sjoule', 'advise', '--user', 'bob', '--since', '2022', '--format', 'json'));
  assert.ok(habits.some(({ id }) => id === 'repeated-failures'));
  await page.goto(linkFor('bob'));
  await follow(page, 'Advice');
  assert.match(await textOf(page), /No advice/);
  await follow(page, 'All time');
  const shown = await page.locator('.advice li').allTextContents();
  assert.equal(shown.length, habits.length);
  habits.forEach(({ text }, place) => assert.ok(shown[place].includes(text.split('. ')[0]), shown[place]));
  await follow(page, 'bob / phys');
  assert.ok((await column(page, 'Name')).includes('crashes'));

  await page.goto(linkFor('alice'));
  await page.goto(`${portal}/advice?period=all&user=`);
  assert.doesNotMatch(await textOf(page), /bob|phys/);
});

visit('no link leads to a dead end', portal, {}, async (page) => {
  await page.goto(linkFor('nobody'));
  await page.goto(`${portal}/projects/chem`);
  assert.deepEqual(await page.locator('.links a').allTextContents(), ['The report, to print']);

  await page.goto(linkFor('bob'));
  await page.goto(`${portal}/projects/chem?period=2021`);
  await follow(page, '9010');
  assert.match(await page.locator('header').innerText(), /FAILED/, 'the worst job is the attempt that failed');
  await page.goBack();
  await follow(page, 'Its jobs');
  assert.deepEqual(await column(page, 'Job'), ['9010', '9010']);

  for (const [path, title] of [
    ['/jobs/', 'My jobs'],
    ['/jobs/9001/', 'Job 9001 Train-ResNet'],
    ['/projects/', 'Projects'],
    ['/projects/chem/', 'Project chem'],
    ['/workflows//', 'Workflows'],
  ]) {
    await page.goto(portal + path);
    assert.equal(await page.locator('h1').textContent(), title);
  }
});

for (const [name, width, media] of [
  ['desktop', 1280, 'screen'],
  ['phone', 390, 'screen'],
  ['paper', 718, 'print'],
]) {
  visit(
    `every column of every list is in sight: ${name}`,
    portal,
    { viewport: { width, height: 800 } },
    async (page) => {
      await page.emulateMedia({ media });
      for (const [label, path, user] of [
        ['own', '/jobs', 'alice'],
        ['jobs', '/jobs?user=', 'root'],
        ['array', '/jobs/9100?state=failed,timeout'],
        ['attempt', '/jobs/9010'],
        ['projects', '/projects'],
        ['project', '/projects/chem'],
        ['advice', '/advice?user=&period=all'],
      ]) {
        if (user) await page.goto(linkFor(user));
        await page.goto(portal + path);
        for (const colorScheme of screenshots ? ['light', 'dark'] : []) {
          await page.emulateMedia({ colorScheme });
          await page.screenshot({ path: `${screenshots}/${label}-${name}-${colorScheme}.png`, fullPage: true });
        }
        const hidden = await page.$$eval('.list td, nav a, .filters label', (all) =>
          all
            .filter((each) => {
              const frame = (each.closest('.list') ?? document.documentElement).getBoundingClientRect();
              return each.getBoundingClientRect().right > Math.min(frame.right, innerWidth) + 1;
            })
            .map((each) => each.textContent),
        );
        assert.deepEqual(hidden, [], path);
        if (!user) continue;
        for (const heading of ['Energy', 'GPU'])
          assert.ok(await page.getByRole('row', { name: '9006' }).locator(`[data-label=${heading}]`).isVisible());
      }
    },
  );
}
