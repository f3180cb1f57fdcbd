// Run by cluster/apache.bats, inside the cluster. Apache serves the portal at $SITE, and $WAY says how users sign in.
// Alice's job $JOB has the name $ODD_NAME, and her $RUNNING_JOB is running.
import assert from 'node:assert/strict';
import { expectFailedLoads, linkFor, visit } from './visit.js';

const { WAY: way, SITE: site, JOB: job, ODD_NAME: name, RUNNING_JOB: runningJob } = process.env;

async function assertPagesWork(page) {
  assert.equal(await page.locator('h1').textContent(), `Job ${job} ${name}`);
  await page.locator('#charts[data-view]').waitFor();
  await page.clock.install();
  await page.getByRole('link', { name: 'My jobs' }).click();
  await page.locator('#now').getByRole('link', { name: runningJob, exact: true }).click();
  await page.getByText('This part is refreshed').waitFor();
  const reply = page.waitForResponse((each) => each.url().startsWith(`${site}/now/jobs/${runningJob}`));
  await page.clock.fastForward(10_000);
  assert.equal((await reply).status(), 200);
}

if (way === 'names') {
  const options = { ignoreHTTPSErrors: true, httpCredentials: { username: 'alice', password: 'password' } };
  visit('Apache names the user, so no link is needed', site, options, async (page) => {
    await page.goto(`${site}/jobs/${job}`);
    assert.equal(await page.getByRole('button', { name: 'Sign out' }).count(), 0);
    await assertPagesWork(page);
  });
} else {
  visit(
    'a link signs in through Apache, and leads back to the page',
    site,
    { ignoreHTTPSErrors: true },
    async (page, faults) => {
      const shared = `${site}/jobs/${job}#0-2`;
      await page.goto(shared);
      await page.goto(linkFor('alice'));
      assert.equal(page.url(), shared);
      const cookies = await page.context().cookies();
      assert.deepEqual(
        cookies.map(({ secure, httpOnly, path }) => [secure, httpOnly, path]),
        [[true, true, '/sjoule/']],
      );
      await assertPagesWork(page);
      await page.getByRole('button', { name: 'Sign out' }).click();
      await page.getByRole('heading', { name: 'Signed out' }).waitFor();
      assert.equal((await page.goto(`${site}/jobs`)).status(), 401);
      expectFailedLoads(faults, /401/);
    },
  );
}
