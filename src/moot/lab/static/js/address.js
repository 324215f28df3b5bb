// The address holds the chapter and its settings, as in #design?task=2&coin=3&lang=tr.

export function readAddress() {
  const [chapter, query] = location.hash.slice(1).split("?");
  const settings = new URLSearchParams(query);
  return {
    chapter,

    /** The setting if it is one of the options; otherwise the fallback. */
    choice(name, options, fallback = options[0]) {
      return options.find((option) => String(option) === settings.get(name)) ?? fallback;
    },

    /** The setting, moved to the nearest place on its slider. */
    number(name, { low, high, step }, fallback) {
      const value = Number.parseFloat(settings.get(name));
      if (Number.isNaN(value)) return fallback;
      const nearest = Number((Math.round(value / step) * step).toFixed(6));
      return Math.min(high, Math.max(low, nearest));
    },

    /** Record settings without adding to the history. A null removes one. */
    save(changes) {
      for (const [name, value] of Object.entries(changes)) {
        if (value === null) settings.delete(name);
        else settings.set(name, value);
      }
      history.replaceState(null, "", `#${chapter}?${settings}`);
    },

    get settings() {
      return Object.fromEntries(settings);
    },
  };
}
