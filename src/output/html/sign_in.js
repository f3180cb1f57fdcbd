// The hub has put this page's address in a cookie, so that signing in leads back here. A browser never sends the part
// after "#", which holds the zoom, so this adds it.
const cookie = document.getElementById('wanted')?.dataset.cookie;
if (cookie && /^#[\w-]{1,64}$/.test(location.hash)) document.cookie = cookie.replace(';', `${location.hash};`);
