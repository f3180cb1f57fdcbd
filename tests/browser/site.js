// The site's report in the portal, and as a file.
import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { linkFor, portal, visit } from './visit.js';

const phone = { viewport: { width: 390, height: 800 } };
const overflow = (page) => page.locator('html').evaluate((root) => root.scrollWidth - root.clientWidth);

visit('a reader finds the report, its plan and the copy to print', portal, phone, async (page) => {
  await page.goto(linkFor('bob'));
  await page.getByRole('link', { name: 'Site', exact: true }).click();
  assert.match(await page.getByRole('region', { name: 'Projects' }).innerText(), /chem/);
  assert.equal(await page.getByRole('region', { name: 'The plan' }).locator('tbody tr').count(), 6);
  assert.equal(await overflow(page), 0);
  await page.getByRole('link', { name: 'The report, to print' }).click();
  assert.equal(await page.locator('h1').innerText(), 'Test <i>site</i>, test');
});

visit('no table of the file is cut off on paper', 'file:', { viewport: { width: 688, height: 1000 } }, async (page) => {
  await page.emulateMedia({ media: 'print' });
  await page.goto(pathToFileURL('site.html').href);
  const hidden = await page
    .locator('.scroll')
    .evaluateAll((tables) => tables.map((each) => each.scrollWidth - each.clientWidth));
  assert.deepEqual(new Set(hidden), new Set([0]));
  assert.equal(await overflow(page), 0);
});
