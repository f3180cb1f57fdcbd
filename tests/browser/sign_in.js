// Run by cluster/portal_now.bats, inside the cluster, with alice's job $JOB running.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { expectFailedLoads, linkFor, output, portal, visit } from './visit.js';

const { JOB: job } = process.env;

const viewOf = (page) => page.locator('#charts[data-view]').getAttribute('data-view');
const titleOf = (page) => page.locator('h1').textContent();

visit('a shared link is where signing in leads, with its zoom, and only once', portal, {}, async (page, faults) => {
  const shared = `${portal}/jobs/${job}?attempt=0#2-11`;
  await page.goto(shared);
  assert.equal(await titleOf(page), 'Sign in');
  await page.goto(linkFor('alice'));
  assert.equal(page.url(), shared);
  assert.equal(await viewOf(page), '2,11');

  await page.keyboard.press('Tab');
  await page.getByRole('link', { name: 'Skip to the content' }).press('Enter');
  await page.keyboard.press('Tab');
  assert.ok(await page.evaluate(() => document.querySelector('main').contains(document.activeElement)));
  await page.waitForURL(shared);
  assert.equal(await viewOf(page), '2,11', 'the skip link keeps the zoom');

  await page.goto(linkFor('alice'));
  assert.equal(page.url(), `${portal}/jobs`);

  await page.context().clearCookies();
  await page.goto(`${portal}/projects`);
  await page.goto(output('runuser', '-u', 'alice', '--', 'sjoule', 'web', '-j', job));
  assert.equal(page.url(), `${portal}/jobs/${job}`);

  await page.context().addCookies([{ name: 'sjoule_6842_page', value: '//127.0.0.1:6841/', url: portal }]);
  await page.goto(linkFor('alice'));
  assert.equal(page.url(), `${portal}/jobs`, 'an address outside the portal is not followed');
  expectFailedLoads(faults, /401/);
});

visit('a chart is painted again for paper', portal, { colorScheme: 'dark' }, async (page) => {
  await page.goto(linkFor('alice'));
  await page.goto(`${portal}/jobs/${job}`);
  await viewOf(page);
  const input = await page.pdf({ format: 'A4' });
  const pixels = execFileSync('pdftoppm', ['-r', '50', '-'], { input, maxBuffer: 2 ** 24 });
  // The GPUs' power has this green in the light, and another in the dark.
  const green = pixels.filter((red, at) => red === 0x00 && pixels[at + 1] === 0x9e && pixels[at + 2] === 0x73).length;
  assert.ok(green > 5000, `${green} pixels`);
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), 'rgb(16, 22, 28)');
});

visit('a used link and each error page show a way on', portal, {}, async (page, faults) => {
  const link = linkFor('alice');
  await page.goto(link);
  for (const [address, title, way, end] of [
    [link, 'You are already signed in', 'Go to my jobs', '/jobs'],
    [`${portal}/nothing`, 'Not found', 'Go to my jobs', '/jobs'],
    [`${portal}/cluster`, 'Not yours to see', 'Go to my jobs', '/jobs'],
    [`${portal}/jobs/${job}?attempt=9`, 'Not found', 'Open this page without its options', `/jobs/${job}`],
    [`${portal}/workflows/nothing`, 'Not found', 'Go to the workflows', '/workflows'],
  ]) {
    await page.goto(address);
    assert.equal(await titleOf(page), title, address);
    assert.match(await page.locator('nav').textContent(), /My jobs.*alice/s);
    await page.getByRole('link', { name: way }).click();
    await page.waitForURL(portal + end);
  }
  await page.context().clearCookies();
  await page.goto(link);
  assert.match(await page.locator('main').textContent(), /has been used\. Run sjoule web/);
  expectFailedLoads(faults, /40[134]/);
});
