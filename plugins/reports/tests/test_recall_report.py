from munshi import Memory
from munshi.recall.usage import RecallServed


def test_beliefs_are_sorted_by_what_became_of_them(machine, reader):
    memory = Memory.open()
    wrong = memory.remember("The staging API listens on port 8000").belief
    often = memory.remember("Invoice totals are rounded half-even").belief
    never = memory.remember("The office printer is called Bert").belief
    memory.recall("Which port does the staging API listen on?", agent="bot", session="one")
    for session in "abc":
        memory.recall("How are invoice totals rounded?", agent="bot", session=session)
    memory.recall("Tell me about zebras", agent="bot", session="d")
    memory.remember("The staging API listens on port 9000")  # No recall has had a chance at it.

    report = machine.json("report", "recall")
    assert (report["prompts"], report["silent"]) == (5, 1)
    corrected, served, unserved = (group["findings"] for group in report["groups"].values())
    assert [[x["ids"] for x in each] for each in (corrected, served, unserved)] == [
        [[wrong.id]],
        [[often.id]],
        [[never.id]],
    ]
    assert "port 9000" in corrected[0]["details"][1]
    assert "port 8000" in reader.follow(corrected[0])
    assert "Pinned" in reader.follow(served[0])
    assert "archived" in reader.follow(unserved[0], 1)


def test_an_answer_that_came_late_served_nothing(machine, memory, reader):
    belief = memory.remember("Invoice totals are rounded half-even").belief
    served = memory.recall("How are invoice totals rounded?").served
    late = RecallServed(audience="one", agent="bot", occasion="prompt", served=served, late=True)
    memory.append(late)
    memory.recall("Tell me about zebras", agent="bot", session="one")
    assert reader.ids("recall", "never") == [[belief.id]]
    assert machine.json("report", "recall")["prompts"] == 1


def test_a_merge_or_an_earlier_edit_is_no_correction(memory, reader):
    edited = memory.remember("Invoices go out on Monday").belief
    memory.edit(edited.id, text="Invoices go out on Tuesday")
    merged = memory.remember("Bills are posted early in the week").belief
    assert len(memory.recall(agent="bot").served) == 2
    memory.merge(edited.id, merged.id)
    assert reader.found("recall", "corrected") == []
    memory.edit(edited.id, text="Invoices go out on Friday")
    assert reader.ids("recall", "corrected") == [[edited.id]]


def test_a_global_belief_served_elsewhere_was_served(memory, machine, reader):
    belief = memory.remember("The VPN gateway is called Heron", everywhere=True).belief
    memory.recall("Tell me about zebras", agent="bot", session="one")
    assert reader.ids("recall", "never") == [[belief.id]]
    memory.at(machine.folder("blog")).recall(agent="bot")
    assert reader.ids("recall", "never") == []
    assert "in that time" in reader.text("recall", "--since", "2027-01-01")
