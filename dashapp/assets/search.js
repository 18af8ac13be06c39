// The server has already chosen the suggestions, some by an alias that their label spells otherwise.
window.dashMantineFunctions = { keepAll: ({ options }) => options };
