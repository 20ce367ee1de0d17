"""The past that the slider shows, and where the stars go."""

import math
from itertools import combinations

from msgspec.structs import replace

from munshi import Memory
from munshi_monitor.names import project_names
from munshi_monitor.sky import Sky

MONEY = [
    "Invoices are rounded to whole cents",
    "Refunds go back to the customer's card",
    "VAT is added to each bill",
    "Payments settle within five days",
    "Prices are shown in euros",
]
SERVERS = [
    "Kubernetes restarts unhealthy pods",
    "Docker images are built on every commit",
    "The cluster has three worker nodes",
    "Containers run without root",
    "Helm charts describe each deployment",
]


def spots(sky, memory):
    stars = sky.chart(memory, memory.chronicle())["stars"]
    return {star.looks[0].text: (star.x, star.y) for star in stars}


def assert_grouped(placed, one, other):
    def mean(pairs):
        distances = [math.dist(placed[a], placed[b]) for a, b in pairs]
        return sum(distances) / len(distances)

    within = mean([*combinations(one, 2), *combinations(other, 2)])
    assert within < 0.6 * mean((a, b) for a in one for b in other)


def test_each_position_shows_the_beliefs_that_the_store_held_then(memory):
    held, following = {}, memory.chronicle()

    def note(result):
        beliefs = memory.beliefs(all=True)
        held[memory.head()] = {each.id: replace(each, number=None) for each in beliefs}
        assert memory.chronicle(following) is following
        return result

    first, second, third = (note(memory.remember(text)).belief.id for text in MONEY[:3])
    note(memory.edit(first, text="Invoices are rounded to whole euros"))
    note(memory.pin(second))
    note(memory.supersede(third, first))
    undoing = note(memory.undo())[0]
    note(memory.undo(undoing))
    note(memory.remember("Tiles are cached for a week"))
    note(memory.undo())
    note(memory.remember("Always run the migrations before the tests"))
    memory.log("Always run the tests before the migrations.", "user")
    note(memory.dream())
    note(memory.reject(memory.inbox()[0].id))
    note(memory.as_agent().remember("Never use tabs."))
    note(memory.accept(memory.inbox()[0].id))
    note(memory.contest(second))
    note(memory.forget(second))

    assert any(each.rivals for beliefs in held.values() for each in beliefs.values())
    for chronicle in (following, memory.chronicle()):
        for position, beliefs in held.items():
            pasts = (
                [p for p in life if p.position <= position] for life in chronicle.lives.values()
            )
            then = [past[-1].belief for past in pasts if past and past[-1].belief]
            assert {each.id: each for each in then} == beliefs

    memory.purge(first, apply=True)
    assert "whole cents" not in repr(memory.chronicle(following).lives)


def test_the_model_places_stars_by_meaning_once_they_have_vectors(embedder):
    memory, sky = Memory.open(), Sky()
    for text in sorted(MONEY + SERVERS):
        memory.remember(text)
    assert len(spots(sky, memory)) == 10
    waiting = sky.revision(memory, memory.chronicle())
    memory.index()
    assert sky.revision(memory, memory.chronicle()) != waiting
    assert_grouped(spots(sky, memory), MONEY, SERVERS)


def test_with_no_model_shared_words_place_them_and_a_new_star_moves_no_other(memory):
    billing = [f"Billing invoice ledger: {text}" for text in MONEY[:3] + SERVERS[:2]]
    maps = [f"Offline map tiles: {text}" for text in MONEY[3:] + SERVERS[2:]]
    for text in billing + maps:
        memory.remember(text)
    sky = Sky()
    before = spots(sky, memory)
    assert_grouped(before, billing, maps)
    memory.remember("Billing invoice ledger: closed monthly")
    after = spots(sky, memory)
    assert before.items() < after.items()
    assert min(math.dist(*pair) for pair in combinations(after.values(), 2)) > 8


def test_only_changed_stars_are_sent_again_unless_the_sky_is_a_new_one(machine, memory):
    first, *_ = (memory.remember(text).belief.id for text in MONEY)
    sky = Sky()
    edition = sky.chart(memory, memory.chronicle())["edition"]
    memory.pin(first)
    memory.at(machine.folder("servers")).remember(SERVERS[0])  # Its galaxy moves the first one.
    chart = sky.chart(memory, memory.chronicle(), edition)
    assert [star.looks[0].text for star in chart["stars"]] == [MONEY[0], SERVERS[0]]
    assert not chart["whole"]
    assert sky.chart(memory, memory.chronicle(), chart["edition"])["stars"] == []
    afresh = Sky().chart(memory, memory.chronicle(), edition)
    assert (afresh["whole"], len(afresh["stars"])) == (True, 6)


def test_the_sliders_dates_never_run_backwards_for_past_history(memory):
    memory.remember(MONEY[0])
    memory.log("We decided to round invoice totals half-even.", "user", at="2020-03-01")
    memory.dream()
    today, past = Sky().chart(memory, memory.chronicle())["stars"]
    assert past.said < today.said <= today.looks[0].recorded + 1
    assert today.looks[0].recorded <= past.looks[0].recorded


def test_projects_with_one_name_are_told_apart_by_as_little_of_their_folder_as_will_do(
    machine, memory
):
    for folder in ("work/api", "home/api", "one/src/web", "two/src/web", "docs"):
        memory.at(machine.folder(folder)).remember(MONEY[0])
    assert sorted(project_names(memory).values()) == [
        *("api (home)", "api (work)", "docs", "global", "web (one/src)", "web (two/src)")
    ]


def test_galaxies_keep_apart_and_a_belief_whose_file_is_gone_is_stale(machine, memory):
    for number in range(7):
        memory.at(machine.folder(f"project{number}")).remember(MONEY[number % 5])
    (machine.project / "tax.py").touch()
    memory.remember("Tax is worked out in tax.py", files=("tax.py",))
    (machine.project / "tax.py").unlink()
    chart = Sky().chart(memory, memory.chronicle())
    assert [star.looks[-1].status for star in chart["stars"]] == ["active"] * 7 + ["stale"]
    for a, b in combinations(chart["galaxies"], 2):
        assert math.dist((a["x"], a["y"]), (b["x"], b["y"])) > a["radius"] + b["radius"]
