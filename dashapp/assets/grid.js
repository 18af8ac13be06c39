// Cell renderers and formats for the tables. Names are passed to React as text, never as markup.
function linkTo(path, query, text) {
  const href = path + "?" + new URLSearchParams(query);
  return React.createElement(window.dash_core_components.Link, { href }, String(text));
}

window.dashAgGridComponentFunctions = {
  GeneLink({ value, data, colDef }) {
    if (!value) return null;
    const id = colDef.field === "symbol" ? data.gene : data[colDef.field + "_id"];
    return linkTo("/gene", { gene: id ?? value }, value);
  },
  NamedLink({ value, data, colDef }) {
    if (!value) return null;
    if (colDef.field === "run") return linkTo("/results", { run: value }, value);
    if (!data.term) return String(value);
    return linkTo("/network", { pathway: `${data.source}:${data.term}`, size: 50 }, value);
  },
};

window.dashAgGridFunctions = {
  yesOrBlank: (value) => (value ? "yes" : ""),
  readable(value, digits, smallMatters) {
    if (value === null || value === undefined) return "";
    const size = Math.abs(value);
    if (!digits || size >= 1000) return Math.round(value).toLocaleString("en");
    if (smallMatters && size > 0 && size < 0.001) return value.toExponential(1);
    return value.toFixed(size >= 10 ? 1 : digits);
  },
};
