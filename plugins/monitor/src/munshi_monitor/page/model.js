// Every belief with its whole life, so that the slider and the search need no request.

export const KINDS = [
  "identity",
  "rule",
  "preference",
  "decision",
  "fact",
  "question",
  "artifact",
  "summary",
];
export const LIVE_STATUSES = ["active", "contested", "stale"];

/** `moments` are the points in the log at which a belief changed, in order. */
export const sky = { galaxies: [], stars: [], byId: new Map(), moments: [] };

export function load({ galaxies, stars, byMeaning, unplaced }) {
  // The galaxies come laid out for a wide screen. For a tall one, their centres are mirrored.
  for (const galaxy of galaxies) {
    const shift = (galaxy.shift = innerHeight > innerWidth ? galaxy.y - galaxy.x : 0);
    Object.assign(galaxy, { x: galaxy.x + shift, y: galaxy.y - shift });
  }
  const moments = new Map();
  const look = ([position, seconds, status, kind, text, pinned, successor]) => {
    moments.set(position, seconds * 1000);
    const standing = LIVE_STATUSES.includes(status);
    return {
      position,
      at: seconds * 1000,
      status,
      standing,
      kind,
      text,
      pinned,
      successor,
      lower: "",
    };
  };
  sky.stars = stars.map(([id, galaxy, x, y, importance, looks]) => ({
    id,
    importance,
    x: x + galaxies[galaxy].shift,
    y: y - galaxies[galaxy].shift,
    galaxy: galaxies[galaxy],
    looks: looks.map(look),
    // What the universe shows of it, which goes on from where it was.
    look: null,
    matched: false,
    light: sky.byId.get(id)?.light ?? 0,
    flare: sky.byId.get(id)?.flare ?? 0,
  }));
  sky.byId = new Map(sky.stars.map((star) => [star.id, star]));
  sky.moments = [...moments]
    .sort((a, b) => a[0] - b[0])
    .map(([position, at]) => ({ position, at }));
  Object.assign(sky, { galaxies, byMeaning, unplaced });
}

/** How a belief stood once the log had reached a position, or null if it did not exist. */
export function lookAt(star, position = Infinity) {
  const look = star.looks.findLast((each) => each.position <= position);
  return look && look.status !== "undone" ? look : null;
}

/** A test for beliefs that hold every word of a query, or whose id starts with it. */
export function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const id = words.length === 1 && words[0].length >= 6 && words[0];
  return (star, look) => {
    look.lower ||= look.text.toLowerCase();
    return (
      words.every((word) => look.lower.includes(word)) || Boolean(id && star.id.startsWith(id))
    );
  };
}
