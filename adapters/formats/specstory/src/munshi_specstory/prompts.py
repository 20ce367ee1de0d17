"""Finding a person's words in a prompt, which SpecStory saves with all that its host added.

The texts match those that the hosts' own adapters keep, so that an import doubles no turn.
"""

import re

from munshi import Turn

_ADDED_BY_HOST = re.compile(r"<(system-reminder|ide_\w+)>(?:(?!<\1>).){0,50000}?</\1>", re.DOTALL)
_QUERY = re.compile(r"<user_query>(.*)</user_query>", re.DOTALL)
_NOT_TYPED = re.compile(
    r"<\w+[-_][\w-]+[\s>]|\[Request interrupted|Caveat: The messages below|# AGENTS\.md instruct"
    r"|This session is being continued from|Base directory for this skill|Warmup$"
)
_CODEX_REQUEST = re.compile(r"(?m)^#{1,2} My request(?: for Codex)?:")
_GEMINI_FILES = "\n--- Content from referenced files ---"
_BEFORE_PLAN = re.compile(
    r"Implement the following plan:\n\n(?=#|(?s:.*)\n\nIf you need specific details from before)"
    r"|PLEASE IMPLEMENT THIS PLAN:|A previous agent produced the plan below.*"
)
_AFTER_PLAN = re.compile(
    r"\n\n(?:If you need specific details from before exiting plan mode"
    r"|If this plan can be broken down into multiple independent tasks).*"
)
_PLAN_FEEDBACK = "\n\nUser feedback on this plan: "


def prompt_turns(body: str) -> list[Turn]:
    """Make turns of a user's message. An approved plan is the agent's, but not a remark on it."""
    query = _QUERY.search(body)
    own = _ADDED_BY_HOST.sub("", query[1] if query else body).strip()
    if _NOT_TYPED.match(own):
        return [Turn(text="", role="user")]
    own = _CODEX_REQUEST.split(own)[-1] if own.startswith("#") else own
    own = own.partition(_GEMINI_FILES)[0].strip()
    if not (lead := _BEFORE_PLAN.match(own)):
        return [Turn(text=own, role="user")]
    plan, _, remark = _AFTER_PLAN.sub("", own[lead.end() :]).partition(_PLAN_FEEDBACK)
    remarks = [Turn(text=remark.strip(), role="user")] if remark else []
    return [Turn(text=plan.strip(), role="user", standing="agent"), *remarks]
