// Measurements inside the board, which has a CSS zoom.

/** Screen pixels per CSS pixel of `node`. Safari before 26.4 zooms, but lacks `currentCSSZoom`. */
export function getZoom(node) {
  if (!node) return 1;
  return node.currentCSSZoom ?? (Number(getComputedStyle(node).zoom) || 1) * getZoom(node.parentElement);
}

/** The box of an element or a range in screen pixels, which Safari before 26.4 divides by the zoom. */
export function getScreenRect(target) {
  const rect = target.getBoundingClientRect();
  const node = target instanceof Range ? target.startContainer.parentElement : target;
  const probe = node.closest(".gb-board") ?? node.closest(".gb-stage");
  const measuredZoom = probe.getBoundingClientRect().width / probe.offsetWidth;
  const isDivided = Math.abs(measuredZoom - 1) < Math.abs(measuredZoom - getZoom(probe));
  const scale = isDivided ? getZoom(node) : 1;
  return new DOMRect(scale * rect.x, scale * rect.y, scale * rect.width, scale * rect.height);
}
