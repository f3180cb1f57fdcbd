// Run by cluster/portal.bats, inside the cluster, with alice's job $JOB running under the name $JOB_NAME.
import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { linkFor, portal, visit } from './visit.js';

const { JOB: job, JOB_NAME: jobName } = process.env;

const plotOf = (page, panel) => page.locator(`[data-panel=${panel}] .frame`);
const viewOf = async (page) =>
  (await page.locator('#charts[data-view]').getAttribute('data-view')).split(',').map(Number);
const axesOf = (page) =>
  page.$$eval('.panel', (panels) =>
    panels.map((panel) =>
      [...panel.querySelectorAll('.dygraph-axis-label-x')].map((label) => label.textContent).join(),
    ),
  );

function paintedShare(page, panel, [red, green, blue]) {
  return page.$eval(
    `[data-panel=${panel}] canvas`,
    (canvas, colour) => {
      const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
      let count = 0;
      for (let at = 0; at < data.length; at += 4) count += colour.every((level, index) => data[at + index] === level);
      return (4 * count) / data.length;
    },
    [red, green, blue],
  );
}

async function hoverAndZoom(page) {
  const [, whole] = await viewOf(page);
  assert.ok((await paintedShare(page, 'power', [0x00, 0x9e, 0x73])) > 0.2, 'the GPUs fill much of the power');
  await plotOf(page, 'gpu_power').scrollIntoViewIfNeeded();
  const { x, y, width } = await plotOf(page, 'gpu_power').boundingBox();
  await page.mouse.move(x + width * 0.5, y + 50);
  assert.match(await page.locator('[data-panel=gpu_power] figcaption').textContent(), /n1 GPU 0\d+(\.\d)? W/);
  assert.match(await page.locator('[data-panel=memory] figcaption').textContent(), /n2[\d.]+ MiB/);

  const [before] = await axesOf(page);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.9, y + 50, { steps: 4 });
  await page.mouse.up();
  await page.waitForURL(/#\d+-\d+$/);
  const [from, to] = await viewOf(page);
  assert.ok(from > 0.35 * whole && to - from < 0.6 * whole, `${from} to ${to} of ${whole}`);
  const axes = await axesOf(page);
  assert.equal(axes.length, 11);
  assert.equal(new Set(axes).size, 1, 'every chart has zoomed alike');
  assert.notEqual(axes[0], before);

  await page.reload();
  assert.ok(Math.abs((await viewOf(page))[0] - from) < 1, 'the address holds the zoom');
  await plotOf(page, 'power').dblclick();
  await page.waitForURL((url) => url.hash === '');
  assert.equal((await viewOf(page))[0], 0);
}

visit('a link signs in, and the list leads to a job with linked zoom', portal, {}, async (page) => {
  await page.goto(linkFor('alice'));
  assert.equal(page.url(), `${portal}/jobs`);
  assert.equal(await page.evaluate(() => document.cookie), '');
  assert.match(await page.locator('nav').textContent(), /Test <i>site<\/i>/);
  const list = page.getByRole('region', { name: 'Jobs', exact: true });
  assert.deepEqual(await list.locator('td:nth-child(2)').allTextContents(), [jobName]);
  await list.getByRole('link', { name: job, exact: true }).click();
  assert.equal(await page.locator('h1').textContent(), `Job ${job} ${jobName}`);
  assert.equal(page.url(), `${portal}/jobs/${job}`);
  await hoverAndZoom(page);
});

visit('the keyboard alone filters the list, reads a chart and signs out', portal, {}, async (page, faults) => {
  const tabTo = async (selector) => {
    await page.waitForLoadState();
    for (let count = 0; !(await page.evaluate((wanted) => document.activeElement.matches(wanted), selector)); count++) {
      assert.ok(count < 60, `Tab never reaches ${selector}`);
      await page.keyboard.press('Tab');
    }
  };
  await page.goto(linkFor('alice'));
  await tabTo('input[name=account]');
  await page.keyboard.type('chem\n');
  await page.waitForURL(/account=chem/);
  await tabTo(`a[href="/jobs/${job}"]`);
  await page.keyboard.press('Enter');
  const [, whole] = await viewOf(page);
  await tabTo('.frame');
  for (const key of ['ArrowRight', 'ArrowRight', 'ArrowRight', '+']) await page.keyboard.press(key);
  assert.match(await page.locator('[data-panel=power] figcaption').textContent(), /GPU[\d.]+ k?W/);
  const [from, to] = await viewOf(page);
  assert.ok(Math.abs(to - from - whole / 2) < 0.01);
  await page.keyboard.press('0');
  assert.deepEqual(await viewOf(page), [0, whole]);

  await page.goto(`${portal}/projects`);
  await tabTo('nav button');
  await page.keyboard.press('Enter');
  await page.getByRole('heading', { name: 'Signed out' }).waitFor();
  assert.deepEqual(faults, []);
  assert.equal((await page.request.get(`${portal}/jobs`)).status(), 401);
});

visit(
  "an operator's views fit a phone, in the dark",
  portal,
  { colorScheme: 'dark', viewport: { width: 375, height: 700 } },
  async (page) => {
    await page.goto(linkFor('root'));
    for (const [path, words] of [
      ['/cluster', [/Power now/, /Nodes reporting2/, /n1/, jobName]],
      ['/jobs?user=', [/bobs-own/, jobName]],
      ['/policy', [/There are no rules/, /GPU-hours wasted/, /alice/]],
      ['/projects', [/chem/, /phys/]],
      ['/projects/chem', [/Project chem/, /GPU-hours/]],
      [`/jobs/${job}`, [/1 of its 4 GPUs is idle/, /Power per GPU/]],
    ]) {
      await page.goto(portal + path);
      const text = await page.locator('main').textContent();
      for (const wanted of words)
        assert.ok(wanted instanceof RegExp ? wanted.test(text) : text.includes(wanted), `${wanted} in ${path}`);
      assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), 'rgb(16, 22, 28)');
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${path} is too wide`);
    }
  },
);

const offline = pathToFileURL('offline.html').href;
visit("jobgraph's file works with no network", offline, { offline: true }, async (page) => {
  await page.goto(offline);
  assert.equal(await page.title(), `Job ${job} ${jobName}`);
  await hoverAndZoom(page);
});

const command = pathToFileURL('command.html').href;
visit('sjoule run gives the same page', command, { offline: true }, async (page) => {
  await page.goto(command);
  assert.equal(await page.locator('h1').textContent(), 'Command sh -c sleep 3 # </script>');
  assert.ok((await viewOf(page))[1] >= 3);
  await plotOf(page, 'cpu').waitFor();
});
