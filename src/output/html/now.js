// Keeps the part of a page that tells of the present up to date, and says so when it cannot. The hub makes each
// reading's HTML and escapes users' text in it. A page that nobody can see asks for nothing.

const part = /** @type {HTMLElement} */ (document.getElementById('now'));
const status = /** @type {HTMLElement} */ (part.querySelector('.now-status'));
const reading = () => /** @type {HTMLElement} */ (part.querySelector('.reading'));
const footnote = () => /** @type {HTMLElement} */ (part.querySelector('.on-screen'));
const usualPause = () => Number(reading().dataset.refreshSeconds) * 1000;
const longestWait = 20_000;
const longestRetryPause = 120_000;

let timer = 0;
let receivedAt = Date.now();
let failures = 0;
let isAsking = false;
let isOver = false;

/**
 * Marks the figures as no longer those of the present.
 * @param {string} reason
 * @param {string} [reloadLabel]
 */
function warn(reason, reloadLabel) {
  part.classList.add('outdated');
  footnote().textContent = '';
  const text = `${reason} These figures are from ${reading().querySelector('time')?.textContent}. `;
  // A screen reader speaks each change of the status.
  if (status.firstChild?.textContent === text) return;
  status.replaceChildren(text);
  if (!reloadLabel) return;
  const button = Object.assign(document.createElement('button'), { textContent: reloadLabel });
  status.appendChild(button).addEventListener('click', () => location.reload());
}

function showAsCurrent() {
  part.classList.remove('outdated');
  status.replaceChildren();
  footnote().textContent = ` This part is refreshed every ${usualPause() / 1000} s. The rest of the page is from ${part.dataset.loaded}.`;
}

/**
 * The reader keeps the keyboard's focus, and the place to which a table was scrolled.
 * @param {HTMLElement} next
 */
function replaceReading(next) {
  const old = reading();
  const scrolled = [...old.querySelectorAll('.scroll')].map((table) => table.scrollLeft);
  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  old.replaceWith(next);
  next.querySelectorAll('.scroll').forEach((table, index) => (table.scrollLeft = scrolled[index] ?? 0));
  if (!focused) return;
  const stops = /** @type {HTMLElement[]} */ ([...next.querySelectorAll('a, .scroll')]);
  const same = stops.find((stop) => stop.getAttribute('href') === focused.getAttribute('href'));
  (same ?? stops[0])?.focus({ preventScroll: true });
}

/** @returns {Promise<boolean>} Whether to ask again after a pause. */
async function fetchReading() {
  // A proxy whose own session has ended answers with a redirect to its sign-in page.
  const reply = await fetch(part.dataset.source ?? '', {
    redirect: 'manual',
    signal: AbortSignal.timeout(longestWait),
  });
  if (reply.type === 'opaqueredirect' || reply.status === 401 || reply.status === 403) {
    warn('Your session has ended.', 'Sign in again');
    return false;
  }
  if (reply.status === 404) {
    warn('The hub no longer knows this job.', 'Reload the page');
    return false;
  }
  const text = reply.ok ? await reply.text() : '';
  const next = new DOMParser().parseFromString(text, 'text/html').querySelector('.reading');
  if (!(next instanceof HTMLElement)) throw new Error(`the reply with status ${reply.status} has no reading`);
  if (next.dataset.last) {
    isOver = true;
    warn(next.dataset.last, 'Show its final figures');
    return false;
  }
  replaceReading(next);
  receivedAt = Date.now();
  showAsCurrent();
  return true;
}

async function refresh() {
  clearTimeout(timer);
  if (document.hidden || isAsking || isOver) return;
  // The tab was hidden, or the computer was asleep.
  if (Date.now() - receivedAt > 3 * usualPause() && !status.hasChildNodes()) warn('Asking for newer figures.');
  isAsking = true;
  try {
    if (await fetchReading()) timer = setTimeout(refresh, usualPause());
    failures = 0;
  } catch {
    warn('The hub does not answer. This page keeps trying.');
    timer = setTimeout(refresh, Math.max(usualPause(), Math.min(usualPause() * 2 ** failures++, longestRetryPause)));
  }
  isAsking = false;
}

// This also resumes after someone has signed in again in another tab.
document.addEventListener('visibilitychange', () => {
  clearTimeout(timer);
  timer = setTimeout(refresh, receivedAt + usualPause() - Date.now());
});
showAsCurrent();
timer = setTimeout(refresh, usualPause());
