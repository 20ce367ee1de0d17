// The universe: what is lit at the slider's position, the search, and picking a star.

import { Camera, isCalm } from "./camera.js";
import { $, dot, fill, h, meta, stepThrough } from "./dom.js";
import { count } from "./format.js";
import { listen } from "./gestures.js";
import * as inspector from "./inspector.js";
import { keep, kept } from "./kept.js";
import { KINDS, lookAt, matcher, sky } from "./model.js";
import { paint } from "./painter.js";
import { Timeline } from "./timeline.js";

const PAGE = 50;
const REACH = 16; // How near to a star a click must be, in pixels.
const LIGHT = {
  active: 1,
  contested: 1,
  stale: 0.6,
  superseded: 0.35,
  archived: 0.35,
  forgotten: 0,
};

const canvas = $("sky");
const pen = canvas.getContext("2d", { alpha: false });
export const camera = new Camera();
const timeline = new Timeline(relight);
const scene = { selected: null, hovered: null, searching: false, avoid: [] };
let matches = [];
let mostListed = PAGE;
let steered = false; // Until a person moves the view, it keeps everything in sight.
let easing = false;
let nextFrame = 0;
let lastFrame = 0;

export function skyChanged() {
  const first = !lastFrame;
  $("no-stars").hidden = sky.stars.length > 0;
  for (const control of document.querySelectorAll(".finder, .zoom, .foot"))
    control.hidden = !sky.stars.length;
  const kinds = new Set(sky.stars.map((star) => star.looks[0].kind));
  fill(
    $("legend"),
    KINDS.filter((kind) => kinds.has(kind)).map((kind) => h("li", dot(kind, kind))),
    h("li", dot("muted", "ended")),
    h("li", `Placed by ${sky.byMeaning ? "meaning" : "shared words"}`),
    sky.unplaced > 0 &&
      h("li", `${count(sky.unplaced, "star waits", "stars wait")} on the rim to be placed`),
  );
  if (scene.hovered !== sky.byId.get(scene.hovered?.id)) hover(null);
  relight();
  if (first) ease(1);
  if (!steered) aim(!first);
}

export const show = () => inspector.showAsOf(timeline.position);
export const hide = () => inspector.showAsOf(Infinity);

/** Work out how each star should look now. The frames that follow ease it there. */
function relight() {
  const query = $("find").value.trim();
  const isMatch = matcher(query);
  for (const galaxy of sky.galaxies) galaxy.standing = 0;
  for (const star of sky.stars) {
    const look = (star.look = lookAt(star, timeline.position));
    const light = look ? LIGHT[look.status] : 0;
    star.matched = Boolean(query && light) && isMatch(star, look);
    star.wanted = query && !star.matched ? light * 0.3 : light;
    if (look?.standing) star.galaxy.standing += 1;
    if (light && !star.light) star.flare = 2; // It is born with a flash.
  }
  matches = sky.stars
    .filter((star) => star.matched)
    .sort((a, b) => b.look.standing - a.look.standing);
  scene.searching = Boolean(query);
  timeline.show(sky.galaxies.reduce((sum, galaxy) => sum + galaxy.standing, 0));
  if (!$("universe-view").hidden) show();
  listMatches();
  easing = true;
  redraw();
}

function listMatches() {
  const row = (star) =>
    h(
      "button.row",
      { key: star.id, onclick: () => pick(star) },
      h(`span.clipped.${star.look.standing ? "" : "ended"}`, star.look.text),
      meta(dot(star.look.kind, star.look.kind), star.galaxy.name),
    );
  const more = () => {
    mostListed += PAGE;
    listMatches();
    $("found").querySelectorAll(".row")[mostListed - PAGE].focus();
  };
  const caption = matches.length
    ? count(matches.length, "match", "matches")
    : "No belief holds those words.";
  fill(
    $("found"),
    scene.searching && [
      h("p.soft", { role: "status" }, caption),
      ...matches.slice(0, mostListed).map(row),
      matches.length > mostListed && h("button.more.local", { onclick: more }, "Show more"),
    ],
  );
  $("found").hidden = !scene.searching;
  measureControls();
}

/** Move each star a share of the way to how it should look. Returns whether any has further to go. */
function ease(share) {
  const towards = (is, wanted) =>
    Math.abs(wanted - is) < 0.02 ? wanted : is + (wanted - is) * share;
  let moving = false;
  for (const star of sky.stars) {
    const flare = star.matched ? 1 : 0;
    star.light = towards(star.light, star.wanted);
    star.flare = towards(star.flare, flare);
    moving ||= star.light !== star.wanted || star.flare !== flare;
  }
  return moving;
}

function redraw() {
  nextFrame ||= requestAnimationFrame(frame);
}

/** Frames are drawn only while something moves, so a still page costs nothing. */
function frame(now) {
  nextFrame = 0;
  if (!camera.width || !sky.stars.length) return;
  const flying = camera.advance(now);
  easing &&= ease(isCalm() ? 1 : Math.min(now - lastFrame, 100) / 220);
  scene.selected = sky.byId.get(inspector.shown());
  paint(pen, camera, scene);
  if (!lastFrame) performance.mark("sky-drawn");
  lastFrame = now;
  if (flying || easing) redraw();
}

function measureControls() {
  const origin = canvas.getBoundingClientRect();
  scene.avoid = [...document.querySelectorAll(".finder, .zoom, .foot")].map((control) => {
    const { left, right, top, bottom } = control.getBoundingClientRect();
    return {
      left: left - origin.left,
      right: right - origin.left,
      top: top - origin.top,
      bottom: bottom - origin.top,
    };
  });
}

/** Turn to the matches, or with none to everything. */
function aim(fly = true) {
  if (!camera.width) return;
  const [finder, , foot] = scene.avoid;
  const bottom = foot.top > 0 ? camera.height - foot.top : 0;
  if (!matches.length) {
    camera.frame(
      sky.galaxies,
      { left: 16, right: 16, top: finder.top + 76, bottom },
      { closest: 2.4, fly },
    );
  } else if (camera.width > 760) {
    camera.frame(
      matches,
      { left: finder.right + 70, right: 130, top: 90, bottom: bottom + 50 },
      { closest: 2.4, fly },
    );
  } else {
    camera.frame(
      matches,
      { left: 40, right: 40, top: finder.bottom + 40, bottom: bottom + 30 },
      { closest: 2.4, fly },
    );
  }
  redraw();
}

function starAt(point) {
  let [nearest, least] = [null, REACH ** 2];
  for (const star of point ? sky.stars : []) {
    const distance =
      (camera.screenX(star.x) - point.x) ** 2 + (camera.screenY(star.y) - point.y) ** 2;
    if (star.wanted && distance < least) [nearest, least] = [star, distance];
  }
  return nearest;
}

function hover(point) {
  const [star, tip] = [starAt(point), $("tip")];
  if (star === scene.hovered) return;
  scene.hovered = star;
  canvas.classList.toggle("pointing", Boolean(star));
  tip.hidden = !star;
  fill(
    tip,
    star && [
      h("span.clipped", star.look.text),
      meta(dot(star.look.kind, star.look.kind), star.look.status),
    ],
  );
  if (star) {
    tip.style.left = `${Math.max(8, Math.min(point.x + 16, camera.width - tip.offsetWidth - 8))}px`;
    tip.style.top = `${Math.min(point.y + 16, camera.height - tip.offsetHeight - 8)}px`;
  }
  redraw();
}

function pick(star) {
  hover(null);
  if (star) inspector.open(star.id);
  else inspector.close();
}

const steering =
  (move) =>
  (...how) => {
    steered = true;
    hover(null);
    move(...how);
    redraw();
  };
const pan = steering((...how) => camera.pan(...how));
const zoom = steering((...how) => camera.zoom(...how));

function showAll() {
  steered = false;
  aim();
}

function resize() {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  if (!width) return;
  Object.assign(camera, { width, height });
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  pen.scale(devicePixelRatio, devicePixelRatio);
  measureControls();
  if (!steered) aim(false);
  // Resizing blanks the canvas, and waiting for the next frame would show that as a flicker.
  cancelAnimationFrame(nextFrame);
  frame(performance.now());
}

listen(canvas, { pan, zoom, hover, tap: (point) => pick(starAt(point)) });
new ResizeObserver(resize).observe(canvas);
inspector.onChange(redraw);
stepThrough(document.querySelector(".finder"), "input, .row");
$("zoom-in").addEventListener("click", () => zoom(1.6));
$("zoom-out").addEventListener("click", () => zoom(1 / 1.6));
$("zoom-all").addEventListener("click", showAll);
$("find").value = kept("universe") ?? "";
$("find").addEventListener("input", () => {
  keep("universe", $("find").value);
  mostListed = PAGE;
  relight();
  if (matches.length || !scene.searching) showAll();
});
$("find").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && matches.length) pick(matches[0]);
});
