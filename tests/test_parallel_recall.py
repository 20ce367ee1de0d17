"""Recalls share a process's caches, though each reads the index as it stood when it began."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

from munshi import Memory, Stage
from munshi.indexes.columns import ColumnCache
from munshi.testing.temporary import offering


def overtake(memory):
    """Carries the conversation on in another thread, whose search moves the caches ahead."""

    def carry_on():
        for text in ("The depot bus is blue.", "And the depot van?", "The depot van is red."):
            memory.log(text, "assistant", session="one")
        memory.remember("The depot opens at six")
        memory.search("van")

    with ThreadPoolExecutor(1) as pool:
        pool.submit(carry_on).result()


def plain(loaded):
    columns, shelves = loaded
    arrays = {name: values.tolist() for name, values in asdict(columns).items()}
    return arrays, [(s.scope, s.beliefs, s.numbers.tolist(), s.terms) for s in shelves]


def test_the_cache_gives_an_older_reader_just_what_its_own_snapshot_holds(memory):
    memory.log("Which bus goes to the depot?", "user", session="one")
    engine = memory._caller.engine
    with engine.store.read("text") as older:
        held, expected = engine.indexes.columns.load(older), plain(ColumnCache().load(older))
        overtake(memory)
        assert plain(held) == expected
        assert plain(engine.indexes.columns.load(older)) == expected
    with engine.store.read("text") as newer:
        assert plain(engine.indexes.columns.load(newer)) == plain(ColumnCache().load(newer))


def test_a_recall_that_another_overtakes_skips_no_stage(machine):
    def overtaken(ranking):
        if ranking.query.purpose == "prompt":
            overtake(memory)

    stage = Stage(name="a-overtaken", phase="gather", run=overtaken, order=0)
    with Memory.open(plugins=[offering("munshi_retrieval_stages", stage)]) as memory:
        memory.log("Which bus goes to the depot?", "user", session="one")
        assert memory.recall("Which bus goes to the depot?").failed_stages == ()
        assert len(machine.episodes()) == 4
