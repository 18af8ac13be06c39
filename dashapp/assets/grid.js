// Cell renderers and formats for the tables. Names are passed to React as text, never as markup.
window.dashAgGridComponentFunctions = {
  GeneLink({ value, data, run }) {
    if (!data) return null;
    const href = "/network?" + new URLSearchParams({ gene: data.gene ?? value, run });
    return React.createElement(window.dash_core_components.Link, { href }, value);
  },
};

window.dashAgGridFunctions = {
  yesOrBlank: (value) => (value ? "yes" : ""),
  readable(value, whole) {
    if (value === null || value === undefined) return "";
    const size = Math.abs(value);
    if (whole || size >= 1000) return Math.round(value).toLocaleString("en");
    if (size > 0 && size < 0.001) return value.toExponential(1);
    return value.toFixed(size >= 10 ? 1 : 3);
  },
};
