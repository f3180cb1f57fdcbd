// What the tests in Chromium share.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { chromium } from 'playwright-core';

export const portal = 'http://127.0.0.1:6842';
export const output = (program, ...words) => execFileSync(program, words, { encoding: 'utf8' }).trim();
export const linkFor = (user) => output('runuser', '-u', user, '--', 'sjoule', 'web');

// Chromium logs each reply with an error status. This takes those that a test has caused out of its faults.
export function expectFailedLoads(faults, pattern) {
  const others = faults.filter((fault) => !(fault.startsWith('Failed to load resource') && pattern.test(fault)));
  assert.ok(others.length < faults.length, `no load failed with ${pattern}`);
  faults.splice(0, faults.length, ...others);
}

// Every visit must pass with no console error, no dialog, and no request to anywhere but `home`.
export function visit(name, home, options, steps) {
  test(name, async () => {
    const browser = await chromium.launch({ executablePath: output('sh', '-c', 'command -v chromium') });
    try {
      const page = await browser.newPage({ viewport: { width: 1200, height: 900 }, ...options });
      page.setDefaultTimeout(90_000);
      const faults = [];
      page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
      page.on('pageerror', (error) => faults.push(error.message));
      page.on('dialog', (dialog) => faults.push(`dialog ${dialog.message()}`) && dialog.dismiss());
      page.on('request', (request) => request.url().startsWith(home) || faults.push(`request ${request.url()}`));
      await steps(page, faults);
      assert.deepEqual(faults, []);
    } finally {
      await browser.close();
    }
  });
}
