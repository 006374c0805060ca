// How values are put into words.

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const MINUTE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const day = (time) => DAY.format(new Date(time));
export const minute = (time) => MINUTE.format(new Date(time));
export const signed = (number) => (number < 0 ? "−" : "+") + Math.abs(number).toFixed(2);
export const count = (number, one, many = `${one}s`) => `${number} ${number === 1 ? one : many}`;
export const author = (memory) => (memory.kind === "turn" ? (memory.speaker ?? memory.role) : memory.kind);

/** The start of a text, on one line. A turn can be 256 KiB long. */
export function clipped(text, most) {
  const letters = [...text.slice(0, 4 * most).replace(/\s+/g, " ").trim()];
  const whole = letters.length <= most && text.length <= 4 * most;
  return whole ? letters.join("") : `${letters.slice(0, most).join("").replace(/[,.]? \S{0,12}$/, "")}…`;
}
