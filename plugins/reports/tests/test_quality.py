from munshi import Claim, Memory
from munshi_reports.likeness import Likeness


def reworded(memory, text, **details):
    """An edit that is accepted from the inbox is not weighed against other beliefs."""
    belief = memory.remember(f"Placeholder {memory.head()}x", **details).belief
    memory.accept(memory.as_agent().edit(belief.id, text=text).proposal.id)
    return memory.why(belief.id).belief


def test_sound_beliefs_are_left_alone(memory, reader):
    memory.remember("Never deploy on Fridays")
    memory.remember("The billing service listens on port 8000")
    memory.remember("The search service listens on port 9000")
    memory.remember("Indent with tabs", everywhere=True)
    memory.remember("Indent with spaces")
    assert memory.report("quality").lines == ["5 beliefs, and nothing was found wrong."]


def test_duplicates_merge_into_the_one_most_worth_keeping(memory, reader):
    first = memory.remember("Invoices are archived in the cold bucket").belief
    padded = reworded(memory, "Invoices are archived in the cold storage bucket")
    pinned = memory.pin(reworded(memory, "invoices are archived in the cold bucket.").id).belief
    (finding,) = reader.found("quality", "duplicates")
    assert finding["ids"] == [pinned.id, first.id, padded.id]
    reader.follow(finding)
    assert [belief.id for belief in memory.beliefs()] == [pinned.id]


def test_a_denial_is_no_duplicate(memory, reader):
    memory.remember("Invoices are archived in the cold bucket")
    reworded(memory, "Invoices are not archived in the cold storage bucket")
    assert reader.found("quality", "duplicates") == []


def test_a_conflict_that_nothing_flagged_is_found_and_settled(memory, reader):
    old = memory.remember("The staging API listens on port 8000").belief
    new = reworded(memory, "The staging API listens on port 9000")
    (finding,) = reader.found("quality", "conflicts")
    assert finding["ids"] == [new.id, old.id]
    reader.follow(finding)
    assert [belief.id for belief in memory.beliefs()] == [new.id]


def test_contested_rivals_are_one_finding(memory, reader):
    memory.remember("Run the linter before the tests")
    memory.remember("Run the tests before the linter")
    (finding,) = reader.found("quality", "conflicts")
    reader.follow(finding, 1)
    assert [(b.id, b.status) for b in memory.beliefs()] == [(finding["ids"][1], "active")]


def test_a_belief_is_stale_once_its_file_is_gone_or_it_has_faded(memory, machine, clock, reader):
    (machine.project / "tax.py").touch()
    faded = memory.remember("The office printer is called Bert").belief
    memory.remember("Never deploy on Fridays")
    clock.advance(days=400)
    filed = memory.remember("VAT rates are in tax.py").belief
    (machine.project / "tax.py").unlink()
    gone, old = memory.report("quality").data["groups"]["stale"]["findings"]
    assert (gone["ids"], old["ids"]) == ([filed.id], [faded.id])
    assert "tax.py is no longer" in gone["details"][0]
    reader.follow(gone, 0)
    reader.follow(old, 1)
    assert memory.report("quality").data["flagged"] == 0


def test_an_agents_bare_word_is_weak_until_it_is_confirmed(reader):
    belief = Memory.open().as_agent().remember("The queue holds 500 jobs").belief
    (finding,) = reader.found("quality", "weak")
    assert finding["ids"] == [belief.id]
    reader.follow(finding)
    assert reader.found("quality", "weak") == []


def test_a_belief_whose_import_was_undone_is_an_orphan(machine, reader):
    memory = Memory.open()
    batch = reader.import_turns({"text": "Never deploy on Fridays.", "role": "user"})
    reader.import_turns({"text": "Always squash fixup commits.", "role": "user"})
    memory.dream()
    assert reader.found("quality", "orphans") == []
    machine.cli("undo", batch)
    assert [each["text"] for each in reader.found("quality", "orphans")] == [
        "[rule] Never deploy on Fridays."
    ]


def test_the_comparisons_grow_with_the_beliefs_and_not_with_their_square(memory):
    claims = [Claim(text="The nightly export job writes reports") for _ in range(2000)]
    pairs = list(Likeness(memory, claims).pairs())
    assert len({id(later) for _, later, _ in pairs}) == 1999
    assert len(pairs) < 5 * len(claims)
