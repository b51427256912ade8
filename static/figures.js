// Draws the figures that the server describes, and makes them lead to the next layer.
"use strict";

const STYLE = JSON.parse(document.getElementById("figure-style").textContent);
const TEMPLATE = { layout: { ...STYLE.layout, xaxis: STYLE.axis, yaxis: STYLE.axis } };
const CONFIG = { responsive: true, displayModeBar: false, showSendToCloud: false, showTips: false };

const epigraph = { holds: () => true, go: (address) => location.assign(address) };

function unescaped(text) {
  return String(text).replaceAll("<br>", "\n").replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}

function filled(template, values) {
  return template.replace(/\{(\d+)\}/g, (_, index) => encodeURIComponent(unescaped(values[index])));
}

async function draw(plot) {
  const { data, layout } = JSON.parse(plot.nextElementSibling.textContent);
  Object.assign(plot, { undrawn: plot.cloneNode(), room: plot.parentNode.clientWidth });
  plot.dataset.state = "drawing";
  if (layout.meta?.leastWidth) plot.style.minWidth = `${layout.meta.leastWidth}px`;
  await drawToFit(plot, data, { ...layout, template: TEMPLATE }, CONFIG);
  const addressOf = ({ points: [point] }) => {
    const address = point.data.meta?.link && point.customdata != null && filled(point.data.meta.link, [point.customdata].flat());
    return address && epigraph.holds(address) && address;
  };
  plot.on("plotly_click", (event) => addressOf(event) && epigraph.go(addressOf(event)));
  plot.on("plotly_hover", (event) => plot.classList.toggle("leads", Boolean(addressOf(event))));
  plot.on("plotly_unhover", () => plot.classList.remove("leads"));
  plot.on("plotly_relayout", (change) => {
    const [start, end] = [change["xaxis.range[0]"], change["xaxis.range[1]"]];
    if (layout.meta?.link && start !== undefined) {
      epigraph.go(filled(layout.meta.link, [Math.max(1, Math.round(start) + 1), Math.max(2, Math.round(end))]));
    }
  });
  if (layout.meta?.click) {
    // Plotly zooms only on a drag that begins within a lane. One that begins between two arrives here, as a click does.
    let pressed;
    plot.addEventListener("pointerdown", ({ clientX }) => (pressed = clientX));
    plot.addEventListener("click", ({ clientX }) => {
      const { xaxis } = plot._fullLayout;
      const left = plot.getBoundingClientRect().left + xaxis._offset;
      const base = (x) => Math.floor(xaxis.p2l(Math.min(Math.max(x - left, 0), xaxis._length - 1))) + 1;
      if (Math.abs(clientX - pressed) > 8) {
        epigraph.go(filled(layout.meta.link, [base(Math.min(pressed, clientX)), base(Math.max(pressed, clientX))]));
      } else if (clientX >= left && clientX < left + xaxis._length) {
        epigraph.go(filled(layout.meta.click.link, [base(clientX)]));
      }
    });
  }
  for (const [axis, label] of Object.entries(layout.meta?.limits ?? {})) plot.parentNode.before(limitBoxes(plot, axis, label));
  plot.dataset.state = "drawn";
}

// Two number boxes that set the ends of one of a figure's colour scales.
function limitBoxes(plot, axis, label) {
  const made = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const boxes = made("span", { className: "limits", textContent: unescaped(label) });
  for (const [end, word] of [["cmin", "from"], ["cmax", "to"]]) {
    const box = made("input", { type: "number", step: "any", value: plot.layout[axis][end] });
    box.setAttribute("aria-label", `${unescaped(label)} ${word}`);
    box.addEventListener("change", () => box.value && Plotly.relayout(plot, `${axis}.${end}`, box.valueAsNumber));
    boxes.append(` ${word} `, box);
  }
  return boxes;
}

epigraph.drawAll = () => {
  for (const plot of document.querySelectorAll(".plot:not([data-state])")) {
    if (!plot.closest("[hidden], details:not([open])")) draw(plot);
  }
};

// What was fitted to one width is drawn anew for another, as when a phone is turned.
function refit() {
  for (const plot of document.querySelectorAll('.plot[data-state="drawn"]')) {
    const frame = plot.parentNode;
    const isFitted = plot.layout.meta?.cells || Math.min(plot.room, frame.clientWidth) < NARROW;
    if (!isFitted || [0, plot.room].includes(frame.clientWidth)) continue;
    frame.querySelector(".scale")?.remove();
    while (frame.previousElementSibling?.matches(".limits")) frame.previousElementSibling.remove();
    Plotly.purge(plot);
    plot.replaceWith(plot.undrawn);
  }
  epigraph.drawAll();
}

let refitting;
addEventListener("resize", () => {
  clearTimeout(refitting);
  refitting = setTimeout(refit, 250);
});
document.addEventListener("toggle", epigraph.drawAll, true);
epigraph.drawAll();
