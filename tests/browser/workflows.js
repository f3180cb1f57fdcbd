// Run by cluster/workflows.bats, inside the cluster. $RUN is alice's run of tests/cluster/pipeline.
import assert from 'node:assert/strict';
import { linkFor, output, portal, visit } from './visit.js';

const { RUN: id } = process.env;

visit('a run is found from the list, and has the rows of the command line', portal, {}, async (page) => {
  const run = JSON.parse(output('sjoule', 'workflow', id, '--format', 'json'));
  await page.goto(linkFor('alice'));
  await page.getByRole('link', { name: 'Workflows' }).click();
  await page.getByRole('link', { name: id, exact: true }).click();
  assert.equal(await page.locator('h1').textContent(), `Run ${id}`);
  const rows = await page
    .locator('table')
    .first()
    .locator('tbody tr')
    .evaluateAll((all) => all.map((row) => [...row.cells].slice(0, 4).map((cell) => cell.textContent)));
  assert.deepEqual(
    rows,
    run.tasks.map((task) => [task.name, task.jobs, task.failed, task.retries].map(String)),
  );
  assert.ok((await page.locator('figure rect').first().boundingBox()).height > 10);
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT, fullPage: true });

  await page.goBack();
  await page.getByRole('link', { name: 'paper <b>' }).click();
  assert.equal(await page.locator('h1').textContent(), 'Tag paper <b>');
});
