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
export const sky = { edition: "", galaxies: [], stars: [], byId: new Map(), moments: [] };

/** Take in the daemon's answer, which has only the stars that changed unless it is `whole`. */
export function load({ edition, whole, galaxies, stars, byMeaning, unplaced }) {
  const earlier = sky.byId;
  if (whole) sky.byId = new Map();
  for (const sent of stars) sky.byId.set(sent[0], readStar(sent, earlier.get(sent[0])));
  sky.stars = [...sky.byId.values()];
  // The galaxies come laid out for a wide screen. For a tall one, their centres are mirrored.
  if (innerHeight > innerWidth) {
    for (const galaxy of galaxies) Object.assign(galaxy, { x: galaxy.y, y: galaxy.x });
  }
  const moments = new Map();
  for (const star of sky.stars) {
    const galaxy = (star.galaxy = galaxies[star.home]);
    star.x = galaxy.x + star.across;
    star.y = galaxy.y + star.down;
    for (const look of star.looks) moments.set(look.position, look);
  }
  sky.moments = [...moments.values()].sort((a, b) => a.position - b.position);
  Object.assign(sky, { edition, galaxies, byMeaning, unplaced });
}

const readStar = ([id, home, across, down, importance, said, looks], earlier) => ({
  id,
  home,
  across,
  down,
  importance,
  said: said * 1000,
  looks: looks.map(readLook),
  galaxy: null,
  x: 0,
  y: 0,
  // What the universe shows of it, which goes on from where it was.
  look: null,
  matched: false,
  light: earlier?.light ?? 0,
  flare: earlier?.flare ?? 0,
});

const readLook = ([position, recorded, status, kind, text, pinned, successor]) => ({
  position,
  recorded: recorded * 1000,
  status,
  standing: LIVE_STATUSES.includes(status),
  kind,
  text,
  pinned,
  successor,
  folded: "",
});

/** How a belief stood once the log had reached a position, or null if it did not exist. */
export function lookAt(star, position = Infinity) {
  const look = star.looks.findLast((each) => each.position <= position);
  return look && look.status !== "undone" ? look : null;
}

/** A text without the case, accents and typographic marks that people leave out of a search. */
const folded = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/[‘’ʼ]/g, "'")
    .replace(/[“”„]/g, '"')
    .replace(/[\u2010-\u2015]/g, "-");

/** A test for beliefs that hold every word of a query, or whose id starts with it. */
export function matcher(query) {
  const words = folded(query).split(/\s+/).filter(Boolean);
  const id = words.length === 1 && words[0].length >= 6 && words[0];
  return (star, look) => {
    look.folded ||= folded(look.text);
    return (
      words.every((word) => look.folded.includes(word)) || Boolean(id && star.id.startsWith(id))
    );
  };
}
