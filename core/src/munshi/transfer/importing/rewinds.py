"""Leaving out the turns that were rewound past, and taking back what was made of them before."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from munshi.beliefs.rewinding import take_back
from munshi.episodes.model import Turn
from munshi.transfer.importing.run import ImportRun


def standing_turns(run: ImportRun, turns: Iterable[Turn]) -> Iterator[Turn]:
    """Yield the turns that stand. Once all are taken, end the beliefs that rest on the others."""
    gone, stands = defaultdict[tuple[str | None, str], list[Turn]](list), set[int]()
    for turn in turns:
        if turn.rewound:
            run.result.rewound += 1
            gone[turn.origin, turn.session] += [turn] if turn.role == "user" else []
            continue
        if turn.role == "user":
            stands.add(hash((turn.session, turn.text)))
        yield turn
    engine = run.engine
    for (origin, session), prompts in gone.items() if run.result.applied and run.trusted else ():
        unsaid = (turn for turn in prompts if hash((session, turn.text)) not in stands)
        texts = {engine.cleaned(turn, run.standing).text for turn in unsaid}
        project = engine.recognise(engine.store, run.places(origin))
        run.result.taken_back += len(take_back(engine, engine.store, project, session, texts))
