"""A script's step, as each vendor's API would stream it.

A step has a `text`, a `tool` with its `input`, or both.
"""

import json
import uuid


def anthropic(step):
    usage, blocks = {"input_tokens": 10, "output_tokens": 5}, []
    if "text" in step:
        blocks += [({"type": "text", "text": ""}, {"type": "text_delta", "text": step["text"]})]
    if "tool" in step:
        call = {"type": "tool_use", "id": _id("toolu"), "name": step["tool"], "input": {}}
        blocks += [(call, {"type": "input_json_delta", "partial_json": json.dumps(step["input"])})]
    message = {"type": "message", "id": _id("msg"), "role": "assistant", "model": "m"}
    yield _event("message_start", message=message | {"content": [], "usage": usage})
    for index, (block, delta) in enumerate(blocks):
        yield _event("content_block_start", index=index, content_block=block)
        yield _event("content_block_delta", index=index, delta=delta)
        yield _event("content_block_stop", index=index)
    reason = "tool_use" if "tool" in step else "end_turn"
    yield _event("message_delta", delta={"stop_reason": reason}, usage=usage)
    yield _event("message_stop")


def responses(step):
    response = {"id": _id("resp")}
    yield _event("response.created", response=response)
    if "text" in step:
        content = [{"type": "output_text", "text": step["text"]}]
        item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": content}
        yield _event("response.output_item.done", item=item)
    if "tool" in step:
        namespace, _, name = step["tool"].rpartition(".")
        item = {"type": "function_call", "call_id": _id("call"), "name": name}
        item |= {"arguments": json.dumps(step["input"]), "namespace": namespace or None}
        if isinstance(step["input"], str):  # A tool that takes free text, as `apply_patch` does.
            item = {"type": "custom_tool_call", "call_id": _id("call"), "name": name}
            item["input"] = step["input"]
        yield _event("response.output_item.done", item=item)
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    yield _event("response.completed", response=response | {"usage": usage})


def completions(step):
    delta = {"role": "assistant", "content": step.get("text")}
    if "tool" in step:
        function = {"name": step["tool"], "arguments": json.dumps(step["input"])}
        call = {"index": 0, "id": _id("call"), "type": "function", "function": function}
        delta["tool_calls"] = [call]
    reason = "tool_calls" if "tool" in step else "stop"
    choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
    yield f"data: {json.dumps({'id': _id('chat'), 'model': 'm', 'choices': choices})}\n\n"
    yield "data: [DONE]\n\n"


def gemini(step):
    parts = [{"text": step["text"]}] if "text" in step else []
    if "tool" in step:
        parts += [{"functionCall": {"name": step["tool"], "args": step["input"]}}]
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
    yield f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage})}\n\n"


BY_PATH = {
    "/messages": anthropic,
    "/responses": responses,
    "/completions": completions,
    ":streamGenerateContent": gemini,
}


def _id(kind):
    return f"{kind}_{uuid.uuid4().hex}"


def _event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"
