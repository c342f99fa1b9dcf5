// The other half of packing.py.

const TYPES = { f4: Float32Array, f8: Float64Array, u1: Uint8Array };

/** The message, with the bytes of its arrays as `stored`. */
export async function inflate(packed) {
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const end = bytes.indexOf(10);
  return { message: JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))), stored: bytes.subarray(end + 1) };
}

/** Decodes arrays, and swaps the neutral colours for the theme's. */
export function unpack({ message, stored }, swaps) {
  const typedArray = ({ dtype, shape, at }) => {
    const bytes = stored.subarray(at, at + shape.reduce((a, b) => a * b, TYPES[dtype].BYTES_PER_ELEMENT));
    return Object.assign(dtype === "u1" ? bytes : new TYPES[dtype](bytes.slice().buffer), { shape });
  };
  const decode = (value, isColor) => {
    if (typeof value === "string") return (isColor && swaps[value]) || value;
    if (value === null || typeof value !== "object") return value;
    if (Array.isArray(value)) return value.map((item) => decode(item, isColor));
    if ("dtype" in value) return typedArray(value);
    const result = {};
    for (const key in value) result[key] = decode(value[key], /color|scale$/.test(key));
    return result;
  };
  return decode(message, false);
}

/** Entry `index` along an array's first axis. */
export function row(array, index) {
  const size = array.length / array.shape[0];
  return array.subarray(index * size, (index + 1) * size);
}

/** The row that belongs to a moment of the timeline, or the last. */
export const frameOf = (array, moment) => row(array, Math.min(moment?.frame ?? Infinity, array.shape[0] - 1));

/** Plotly wants matrices as lists of rows. */
export function forPlotly(trace) {
  const nested = (array) => Array.from({ length: array.shape[0] }, (_, i) => row(array, i));
  const entries = Object.entries(trace);
  return Object.fromEntries(entries.map(([k, v]) => [k, v?.shape?.length === 2 ? nested(v) : v]));
}
