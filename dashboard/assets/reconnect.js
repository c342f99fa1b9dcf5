// A page that reconnects may have reached another replica, which knows nothing of it and would
// lose its next click. A history event makes Streamlit send the link and run the page again.
window.reconnection ??= new MutationObserver(([{ target }]) => {
  if (target.dataset.testConnectionState === "CONNECTED") dispatchEvent(new PopStateEvent("popstate"));
});
window.reconnection.observe(document.querySelector(".stApp"), { attributeFilter: ["data-test-connection-state"] });

// After a restart or an expired cookie, the server may require the passcode or the sign-in again.
// Reloading shows that form at this page's URL, which opens afterwards.
window.authCheckTimer ??= setInterval(async () => {
  if (document.querySelector(".stApp").dataset.testConnectionState === "CONNECTED") return;
  const options = { method: "HEAD", cache: "no-store", signal: AbortSignal.timeout(10_000) };
  const response = await fetch(location.href, options).catch(() => null);
  if (response?.status !== 403) return;
  clearInterval(window.authCheckTimer);
  location.reload();
}, 1000);
