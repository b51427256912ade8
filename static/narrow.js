// Fits a figure to the room that it has, as on a phone. The server describes it for a laptop.
"use strict";

const NARROW = 520;
const LETTER = 0.58; // The width of a character, in font sizes.
const SMALLEST_FONT = 9;

const longestLine = (texts) => texts.reduce((most, text) => Math.max(most, ...String(text ?? "").split("<br>").map((line) => line.length)), 0);

// Names get their short forms, and a colour bar and a legend go where they take no width.
function narrowed(plot, data, layout) {
  for (const axis of [layout.xaxis, layout.yaxis]) if (axis?.shorttext) axis.ticktext = axis.shorttext;
  const title = layout.xaxis?.title;
  if (title?.text?.length > 40) title.text = title.text.replace(/^(.{15,36}) /, "$1<br>");
  if (layout.meta?.cells && layout.xaxis2) layout.xaxis2.visible = false; // A tree's scale has no room.
  if (layout.legend?.orientation === "v") layout.legend = { ...TEMPLATE.layout.legend };
  const bars = data.filter((trace) => trace.colorbar && trace.showscale !== false);
  if (bars.length === 1) {
    // Plotly misplaces a level bar that is centred in the container, so it ends where the figure does.
    const below = { orientation: "h", x: 1, xanchor: "right", xpad: 0, yref: "container", y: 0, yanchor: "bottom", len: 220, thickness: 10 };
    // Plotly would write the title across the bar.
    plot.parentNode.append(Object.assign(document.createElement("p"), { className: "help scale", textContent: unescaped(bars[0].colorbar.title.text) }));
    Object.assign(bars[0].colorbar, below, { title: { text: "" } });
    layout.height = (layout.height ?? 340) + 45;
  }
  layout.margin = { ...layout.margin, r: Math.min(layout.margin?.r ?? 8, 20), l: layout.margin?.l ?? 8 };
}

// What a heatmap must change once its cells' width is known, so that no text runs into its neighbour's.
function crowding(trace, xaxis) {
  const width = xaxis._length / trace.z[0].length;
  const [style, layout] = [{}, {}];
  if (trace.texttemplate) {
    const size = (text) => Math.min(trace.textfont.size, Math.floor((width - 2) / LETTER / longestLine(text.flat())));
    const text = [trace.text, trace.text.map((row) => row.map((cell) => cell.split("<br>")[0]))].find((text) => size(text) >= SMALLEST_FONT);
    if (!text) style.texttemplate = "";
    else if (text !== trace.text || size(text) < trace.textfont.size) Object.assign(style, { text: [text], "textfont.size": size(text) });
  }
  const { size } = xaxis.tickfont ?? {};
  if (xaxis.ticktext && xaxis.showticklabels) {
    if (width < 1.5 * size) Object.assign(layout, { "xaxis.tickangle": -90, "xaxis.tickfont.size": Math.max(Math.min(size, width - 1), 7) });
    else if (xaxis.tickangle === 0 && width < LETTER * size * (longestLine(xaxis.ticktext) + 1)) layout["xaxis.tickangle"] = -45;
  }
  return [style, layout];
}

async function drawToFit(plot, data, layout, config) {
  if (plot.clientWidth < NARROW) {
    narrowed(plot, data, layout);
    plot.dataset.cutDown = true;
    if (layout.height) plot.style.height = `${layout.height}px`;
  }
  await Plotly.newPlot(plot, data, layout, config);
  if (!layout.meta?.cells) return;
  const [style, changes] = crowding(data[0], plot._fullLayout.xaxis);
  if (changes["xaxis.tickangle"] && layout.xaxis.tickangle === 0) {
    changes.height = layout.height + 5 * longestLine(layout.xaxis.ticktext);
    plot.style.height = `${changes.height}px`;
  }
  if (!Object.keys({ ...style, ...changes }).length) return;
  plot.dataset.cutDown = true;
  await Plotly.update(plot, style, changes, [0]);
}
