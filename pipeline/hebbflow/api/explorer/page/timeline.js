// The slider that moves through time. Its right end is the present, where no `as_of` is sent.

import { byId } from "./dom.js";
import { day, minute } from "./words.js";

const SETTLE_MS = 120;

export function startTimeline(move) {
  const slider = byId("time");
  let span = null;
  let settling;

  function chosen() {
    if (!span || slider.value === slider.max) return undefined;
    // A Date drops microseconds, so without the extra millisecond the left end would miss the first turn.
    return new Date(span.first + 1 + ((span.last - span.first) * slider.value) / slider.max).toISOString();
  }

  function label() {
    const words = chosen() ? `As of ${minute(chosen())}` : "As of now";
    byId("moment").textContent = words;
    byId("timeline").classList.toggle("past", Boolean(chosen()));
    slider.setAttribute("aria-valuetext", words);
  }

  function reset() {
    clearTimeout(settling);
    slider.value = slider.max;
    label();
  }

  slider.addEventListener("input", () => {
    label();
    clearTimeout(settling);
    settling = setTimeout(() => move(chosen()), SETTLE_MS);
  });
  byId("now").addEventListener("click", () => {
    reset();
    move(undefined);
  });

  return {
    reset,
    /** The scale holds still while the past is on show, so that the slider keeps meaning what it says. */
    cover({ first, last }) {
      if (chosen()) return;
      span = first && { first: Date.parse(first), last: Date.parse(last) };
      slider.disabled = !span;
      byId("first").textContent = span ? day(first) : "";
    },
  };
}
