// The slider. Each notch is an event that changed a belief, and the last notch is the present.
// Its dates say when each event was recorded, so imported history has the date of its import.

import { $ } from "./dom.js";
import { count, moment } from "./format.js";
import { sky } from "./model.js";

const LONGEST_REPLAY = 14_000;
const SLOWEST_NOTCH = 450;

export class Timeline {
  /** How far into the log the view is. At Infinity it follows what arrives. */
  position = Infinity;
  #slider = $("time");
  #playing = 0;
  #moved;

  constructor(moved) {
    this.#moved = moved;
    this.#slider.addEventListener("input", () => {
      this.#pause();
      this.#go(this.#slider.valueAsNumber);
    });
    $("play").addEventListener("click", () => (this.#playing ? this.#pause() : this.#play()));
  }

  /** Bring the slider and its caption into line with the sky. */
  show(standing) {
    const notch = sky.moments.findLastIndex((each) => each.position <= this.position) + 1;
    const past = this.position !== Infinity;
    const when = !past ? "Now" : notch ? moment(sky.moments[notch - 1].recorded) : "The beginning";
    Object.assign(this.#slider, { max: sky.moments.length, value: notch });
    this.#slider.ariaValueText = $("moment").value = `${when} · ${count(standing, "belief")}`;
    $("moment").classList.toggle("past", past);
  }

  #go(notch) {
    this.position =
      notch >= sky.moments.length ? Infinity : (sky.moments[notch - 1]?.position ?? 0);
    this.#moved();
  }

  #play() {
    const from = this.position === Infinity ? 0 : this.#slider.valueAsNumber;
    const pace = Math.min(SLOWEST_NOTCH, LONGEST_REPLAY / sky.moments.length);
    const began = performance.now();
    this.#go(from);
    this.#playing = setInterval(() => {
      this.#go(from + Math.floor((performance.now() - began) / pace));
      if (this.position === Infinity) this.#pause();
    }, 50);
    $("play").textContent = "Pause";
  }

  #pause() {
    clearInterval(this.#playing);
    this.#playing = 0;
    $("play").textContent = "Replay";
  }
}
