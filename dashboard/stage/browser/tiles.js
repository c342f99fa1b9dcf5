// Matrices and pictures on a panel.

import { matrixImage } from "./colors.js";
import { frameOf } from "./unpack.js";

/** A heatmap's or a picture's place on the panel, in pixels. */
export function tileBox(trace, view) {
  const [rows, columns] = trace.z?.shape ?? trace.meta.shape;
  const [left, top] = view.toPixel(trace.x0 - trace.dx / 2, trace.y0 - trace.dy / 2);
  const [right, bottom] = view.toPixel(
    trace.x0 + (columns - 0.5) * trace.dx,
    trace.y0 + (rows - 0.5) * trace.dy,
  );
  return { left, top, width: right - left, height: bottom - top, rows, columns };
}

/** A tile with `meta.box` is another panel's, enlarged to fill that box. */
export function paintTile(context, trace, view, moment) {
  const { left, top, width, height } = trace.meta.box ?? tileBox(trace, view);
  const [rows, columns] = trace.z.shape;
  const values = trace.meta.frames ? frameOf(trace.meta.frames.z, moment) : trace.z;
  if (values.every(Number.isNaN)) return; // It is there only to be pointed at.
  context.imageSmoothingEnabled = Boolean(trace.meta.smooth) || width < columns;
  const image = matrixImage(values, rows, columns, trace.colorscale, trace.zmin, trace.zmax);
  context.drawImage(image, left, top, width, height);
}

/** Pictures must be decoded before they can be painted. */
export async function decodePictures(traces) {
  const decode = async (src) => {
    const image = Object.assign(new Image(), { src });
    await image.decode();
    return image;
  };
  for (const trace of traces.filter(({ type }) => type === "image")) {
    trace.images = await Promise.all((trace.meta.frames ?? [trace.source]).map(decode));
  }
}

export function paintPicture(context, trace, view, moment) {
  if (!trace.images) return;
  const { left, top, width, height, columns } = tileBox(trace, view);
  context.imageSmoothingEnabled = columns > 40;
  context.drawImage(trace.images[moment?.frame] ?? trace.images.at(-1), left, top, width, height);
}
