// Fits a figure to the screen: larger type and thicker lines for a projector, and less of both on a phone.
const NARROW = 600;
const SYMBOL = 46; // pixels of a legend's entry beside its words
const ruler = document.createElement("canvas").getContext("2d");
const SCALED = new Set(["size", "width", "xshift", "yshift", "ticklen", "standoff", "thickness", "l", "r", "t", "b"]);

export function fitted(figure, root) {
  const narrow = root.clientWidth < NARROW && innerWidth < NARROW;
  root.classList.toggle("pp-with-marginals", narrow && figure.layout.meta?.marginals?.length > 0);
  const type = narrow ? 0.8 : document.documentElement.dataset.mode === "present" ? 1.35 : 1;
  const { data, layout } = narrow && figure.layout.meta?.sides ? withoutSides(figure) : figure;
  if (type === 1) return { data, layout };
  const result = scaled({ data, layout }, type);
  if (narrow && layout.showlegend) result.layout.margin.t += 34;
  return result;
}

// A legend that stands on the plot grows upwards when it wraps. This goes by its words alone,
// so the axes hold still while samples stream.
export function withRoomForLegend(data, layout, width) {
  const { legend, margin, showlegend } = layout;
  if (!showlegend || legend?.orientation !== "h" || legend.yanchor !== "bottom" || legend.y < 1) return layout;
  const size = legend.font?.size ?? layout.font.size;
  ruler.font = `${size}px ${layout.font.family}`;
  const named = data.filter((trace) => trace.name && trace.showlegend !== false && !trace.legend && !trace.z);
  const widths = named.map((trace) => ruler.measureText(trace.name).width + SYMBOL);
  const room = width - margin.l - margin.r;
  if (widths.reduce((sum, each) => sum + each, 0) <= room) return layout;
  // Wrapped, Plotly sets the entries in columns as wide as the widest.
  const rows = Math.ceil(widths.length / Math.max(1, Math.floor(room / Math.max(...widths))));
  return { ...layout, margin: { ...margin, t: Math.max(margin.t, rows * (1.3 * size + 3) + 14) } };
}

function scaled(value, factor, key) {
  if (typeof value === "number") return SCALED.has(key) ? value * (key === "width" && factor > 1 ? factor ** 2 : factor) : value;
  if (Array.isArray(value)) return value.map((each) => scaled(each, factor));
  if (value === null || typeof value !== "object" || value.bdata) return value;
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, scaled(each, factor, name)]));
}

// A phone has room for the main panel alone, and beneath it a row of a formula's parameters.
function withoutSides({ data, layout }) {
  const end = data.some((trace) => trace.colorbar) ? 0.88 : 1;
  const kept = Object.entries(layout).filter(([name]) => !/^[xy]axis\d/.test(name));
  const marginals = layout.meta.marginals;
  const row = marginals.flatMap(([number, text], place) => {
    const [across, up] = [layout[`xaxis${number}`], layout[`yaxis${number}`]];
    const domain = [(place + 0.06) / marginals.length, (place + 0.94) / marginals.length];
    const labelled = { title: { text, standoff: 4 }, showticklabels: true, ticks: "outside", nticks: 3 };
    return [[`xaxis${number}`, { ...across, ...labelled, domain }], [`yaxis${number}`, { ...up, domain: [0, 0.14] }]];
  });
  const stays = (trace) => !trace.xaxis || marginals.some(([number]) => trace.xaxis === `x${number}`);
  return {
    data: data.filter(stays).map((trace) => (trace.colorbar ? { ...trace, colorbar: { ...trace.colorbar, x: end + 0.01 } } : trace)),
    layout: {
      ...Object.fromEntries([...kept, ...row]),
      yaxis: { ...layout.yaxis, domain: [row.length ? 0.29 : 0, 1] },
      xaxis: { ...layout.xaxis, domain: [0, end] },
      margin: { ...layout.margin, t: 80, b: row.length ? 56 : 100 },
      legend: { orientation: "h", x: 0, xref: "container", y: 1, yref: "container", yanchor: "top", font: { size: 14 } },
      annotations: layout.annotations.filter((note) => note.xref !== "paper" || note.x < layout.xaxis.domain[1]),
    },
  };
}
