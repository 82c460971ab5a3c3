"""What a plan changes in a record. Its machine's part is a proposal, and the rest are edits.

A plan takes back only its own earlier edits and decision, never those of a review or another plan.
"""

from dataclasses import replace

from privlens.sharing.edits import Edits
from privlens.sharing.plan import Outcome, PlannedPhoto
from privlens.sharing.record import Decision, Proposal, Record
from privlens.sharing.things import Thing


def with_plan(
    record: Record, photo: PlannedPhoto, plan: str, is_unedited: bool, is_a_repeat: bool
) -> Record:
    """`is_unedited` says that the entry gives the very copy that the machine verified. If it
    `is_a_repeat`, an earlier entry of this plan has the same picture, whose covers stay."""
    things, edits = record.found, record.edits
    if record.proposal is None or set(photo.to_cover()) != set(record.painted):
        things, edits = _things_and_edits(record, photo, plan, is_unedited)
    if is_a_repeat:
        earlier = [thing for thing in record.edits.added if thing not in edits.added]
        edits = replace(edits, added=earlier + edits.added)
    outcome = photo.outcome or Outcome(status="painted")
    if not is_unedited:
        outcome = outcome.model_copy(update={"status": "painted", "copy_sha256": None})
    proposal = record.proposal
    if proposal is None or (proposal.things, proposal.outcome) != (things, outcome):
        proposal = Proposal(things, outcome)
    decision = record.decision
    if decision.plan == plan and not is_a_repeat:
        decision = Decision()
    record = replace(record, proposal=proposal, edits=edits, decision=decision)
    if record.is_withheld and not photo.withheld and decision.choice == "none":
        return replace(record, decision=record.acceptance(plan))
    return record


def left_out_by(record: Record, plan: str) -> Record:
    if record.state == "left out":
        return record
    return replace(record, decision=Decision("left out", plan))


def _things_and_edits(
    record: Record, photo: PlannedPhoto, plan: str, is_unedited: bool
) -> tuple[list[Thing], Edits]:
    """Where it is not known whose a cover is, it counts as the user's, so that it stays."""
    on = set(photo.to_cover())
    off = {region.as_region() for region in photo.regions} - on
    things = [thing for thing in record.found if thing.paint <= on or thing.paint <= off]
    added = [thing for thing in record.edits.added if thing.plan != plan]
    known = frozenset().union(*(thing.paint for thing in things))
    for region in photo.regions:
        thing = Thing("other", [region.model_copy(update={"cover": True})])
        if thing.paint <= known:
            continue
        if is_unedited or not region.cover:
            things.append(thing)
        elif not any(thing.paint <= each.paint for each in added):
            added.append(replace(thing, plan=plan))
    shown = [thing for thing in record.edits.shown if thing.plan != plan]
    shown += [Thing("other", thing.regions, plan) for thing in things if thing.paint <= off]
    return things, Edits(added, shown)
