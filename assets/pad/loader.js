// What anywidget runs. The page's own modules and Plotly come from the kernel, so no server is needed
// and a saved notebook holds neither.
function fromKernel(model) {
  return new Promise((resolve) => {
    const listen = (message, buffers) => {
      if (!message.modules || (!window.priorpadPlotly && !buffers?.length)) return;
      model.off("msg:custom", listen);
      if (buffers?.length) window.priorpadPlotly ??= plotlyFrom(buffers[0]);
      resolve(message);
    };
    model.on("msg:custom", listen);
    model.send({ type: "load", plotly: !window.priorpadPlotly });
  });
}

// As a CommonJS module, so that neither RequireJS nor another Plotly on the page is disturbed.
async function plotlyFrom(gzipped) {
  const source = await new Response(new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  const module = { exports: {} };
  const other = window.Plotly;
  new Function("module", "exports", "define", source)(module, module.exports);
  if (other) window.Plotly = other;
  return module.exports;
}

// A blob has no neighbours, so each import is rewritten to the address of its own blob.
function addressOf(name, sources, known) {
  known[name] ??= URL.createObjectURL(
    new Blob([sources[name].replace(/(?<=from ")\.\/([\w.]+)/g, (_, other) => addressOf(other, sources, known))], { type: "text/javascript" }),
  );
  return known[name];
}

export default {
  async render({ model, el }) {
    const { modules, still } = await fromKernel(model);
    const { show } = await import(addressOf("notebook.js", JSON.parse(modules), {}));
    return show(model, el, still);
  },
};
