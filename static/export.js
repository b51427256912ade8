// Saves figures. Each is drawn again at a fixed size, so that the file does not depend on the screen.
"use strict";

const CONVERTER = document.currentScript.dataset.convert;
const WIDTHS = { whole: 820, half: 520 };
const SVG = "http://www.w3.org/2000/svg";

// The figure as it is now, with any zoom or colour limits; or as the server described it, if it is not drawn yet or
// was cut down for a narrow screen.
function specOf(plot) {
  const { data, layout } = plot.dataset.state === "drawn" && !plot.dataset.cutDown ? plot : JSON.parse(plot.nextElementSibling.textContent);
  return {
    data: structuredClone(data).map((trace) => (trace.type === "scattergl" ? { ...trace, type: "scatter" } : trace)),
    layout: {
      ...structuredClone(layout),
      template: TEMPLATE,
      autosize: false,
      width: plot.closest(".half") ? WIDTHS.half : WIDTHS.whole,
      height: layout.height ?? 340,
      shapes: structuredClone(layout.shapes ?? []).filter((shape) => shape.name !== "cursor"),
    },
  };
}

// A function from a value to its colour, in 256 steps.
function colourScale(trace, layout) {
  const { colorscale, reversescale, ...ends } = trace.coloraxis ? layout[trace.coloraxis] : trace;
  const [low, high] = trace.coloraxis ? [ends.cmin, ends.cmax] : [ends.zmin, ends.zmax];
  const pen = new OffscreenCanvas(256, 1).getContext("2d");
  pen.fillStyle = pen.createLinearGradient(0.5, 0, 255.5, 0);
  for (const [share, colour] of colorscale) pen.fillStyle.addColorStop(reversescale ? 1 - share : share, colour);
  pen.fillRect(0, 0, 256, 1);
  const { data } = pen.getImageData(0, 0, 256, 1);
  const colours = Array.from({ length: 256 }, (_, step) => `rgb(${data.slice(4 * step, 4 * step + 3)})`);
  return (value) => colours[Math.round(255 * Math.min(Math.max((value - low) / (high - low || 1), 0), 1))];
}

// Plotly draws a heatmap as a bitmap of the screen's size. This gives its cells as shapes, one path for each colour.
function cellsOf({ trace, x, y, z }, layout) {
  const [across, down] = [trace.xaxis, trace.yaxis].map((id) => layout[`${id[0]}axis${id.slice(1)}`]);
  const [columns, rows] = [Array.from(x, (edge) => across.c2p(edge)), Array.from(y, (edge) => down.c2p(edge))];
  // Cells without a gap overlap a little, or else viewers show hairlines between them.
  const between = (a, b, gap) => {
    const inset = gap ? gap / 2 : -Math.min(0.2, Math.abs(b - a) / 4);
    return [Math.min(a, b) + inset, Math.max(a, b) - inset].map((place) => +place.toFixed(2));
  };
  const colourOf = colourScale(trace, layout);
  const paths = new Map();
  z.forEach((values, row) => {
    const [top, bottom] = between(rows[row], rows[row + 1], trace.ygap);
    const colours = Array.from(values, (value) => (Number.isFinite(value) ? colourOf(value) : null));
    for (let first = 0, next = 1; first < colours.length; first = next++) {
      while (!trace.xgap && colours[next] === colours[first]) next++;
      const [left, right] = between(columns[first], columns[next], trace.xgap);
      const cell = `M${left} ${top}H${right}V${bottom}H${left}Z`;
      if (colours[first]) paths.set(colours[first], (paths.get(colours[first]) ?? "") + cell);
    }
  });
  return [...paths].map(([colour, outline]) => {
    const path = document.createElementNS(SVG, "path");
    path.setAttribute("fill", colour);
    path.setAttribute("d", outline);
    return path;
  });
}

// What the page says of the figure, but for how to use it.
function captionOf(plot) {
  const title = plot.ariaLabel.replace(/[^?]$/, "$&.");
  const caption = Object.assign(document.createElement("desc"), {
    textContent: `${title} ${plot.dataset.help.replace(/ ?Click[^.]*\.|; point at[^.]*(?=\.)/g, "")}`.trim(),
  });
  return caption.outerHTML.replaceAll("&nbsp;", " ");
}

async function vectorOf(plot) {
  const { data, layout } = specOf(plot);
  const copy = document.body.appendChild(document.createElement("div"));
  copy.style.cssText = "position: fixed; left: -9999px";
  try {
    await Plotly.newPlot(copy, data, layout, { staticPlot: true });
    for (const image of copy.querySelectorAll(".hm image")) {
      image.replaceWith(...cellsOf(image.parentNode.__data__[0], copy._fullLayout));
    }
    // With a view box, the figure scales as a whole where it is placed.
    const box = `viewBox="0 0 ${layout.width} ${layout.height}"`;
    return Plotly.Snapshot.toSVG(copy).replace(/<svg([^>]*)>/, (_, rest) => `<svg ${box}${rest}>${captionOf(plot)}`);
  } finally {
    Plotly.purge(copy);
    copy.remove();
  }
}

epigraph.vectors = async (plots = document.querySelectorAll(".plot")) => {
  const named = [];
  for (const plot of plots) named.push([plot.dataset.name, await vectorOf(plot)]);
  return named;
};

// The server adds PDF files, for which it has the fonts.
async function converted(plots, form) {
  const body = new FormData();
  body.set("form", form);
  for (const [name, svg] of await epigraph.vectors(plots)) body.append("figure", new Blob([svg]), name);
  const response = await fetch(CONVERTER, { method: "POST", body, headers: { Accept: "application/json" } });
  if (response.redirected) throw new Error("Sign in again.");
  if (!response.ok) throw new Error((await response.json()).error);
  return response.blob();
}

function offer(content, name) {
  const anchor = Object.assign(document.createElement("a"), { href: URL.createObjectURL(content), download: name });
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}

async function save(form, plot) {
  if (form === "zip") return offer(await converted(undefined, form), "figures.zip");
  const name = `${plot.dataset.name}.${form}`;
  if (form === "pdf") return offer(await converted([plot], form), name);
  if (form === "svg") return offer(new Blob([await vectorOf(plot)], { type: "image/svg+xml" }), name);
  const { data, layout } = specOf(plot);
  const size = { width: layout.width, height: layout.height, scale: 3 };
  return Plotly.downloadImage({ data, layout }, { format: "png", filename: plot.dataset.name, ...size });
}

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.save) return;
  const status = target.parentNode.querySelector("[aria-live]");
  [target.disabled, status.textContent] = [true, "Drawing…"];
  try {
    await save(target.dataset.save, target.closest("section").querySelector(".plot"));
    status.textContent = "";
  } catch (error) {
    status.textContent = `It could not be saved. ${error.message}`;
  }
  target.disabled = false;
});
