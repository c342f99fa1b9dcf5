// The look-ups of engines/views/pointing.py.

/** [first, count] of a span along an axis, for the pointed cell. */
export function range(span, cell, length) {
  return span?.follows ? [cell[span.follows] * span.stride, span.size] : [0, length];
}

/** The slice's entries in row-major order, and its shape. */
export function lookUp({ array: name, spans }, arrays, cell) {
  const array = arrays[name];
  const shape = array.shape ?? [array.length];
  const ranges = shape.map((length, axis) => range(spans[axis], cell, length));
  let places = [0];
  ranges.forEach(([first, count], axis) => {
    const entries = (place) => Array.from({ length: count }, (_, i) => place * shape[axis] + first + i);
    places = places.flatMap(entries);
  });
  return { values: places.map((place) => array[place]), shape: ranges.map(([, count]) => count) };
}
