// Munshi for OpenCode: hands events to the hook client, and adds what it answers to the conversation.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";

const wiring = /* wiring */ {};

// The terminal interface runs its plugins in a worker, which has no such word.
const mode = process.argv.slice(2).find((word) => ["run", "serve", "web", "acp"].includes(word)) ?? "tui";

// A hook records its own failures, so here one only means that there is nothing to add.
function call(payload) {
  return new Promise((resolve) => {
    const [program, ...words] = wiring.hook;
    const options = { windowsHide: true, timeout: 3000 };
    const child = execFile(program, words, options, (error, output) => resolve((!error && output) || "{}"));
    child.stdin?.on("error", () => {}); // It left without reading, which the result shows.
    child.stdin?.end(JSON.stringify(payload));
  }).then(JSON.parse);
}

export const Munshi = async ({ client, directory }) => {
  // With the account and a repository both wired, the copy that is loaded first serves.
  const serving = (globalThis[Symbol.for("munshi")] ??= {});
  if (!existsSync(wiring.hook[0]) || (serving[directory] ??= import.meta.url) !== import.meta.url) return {};

  const sessions = new Map(); // By id: what the hook is told of the session.
  const commands = new Map(); // By session: the command whose template comes as the next prompt.
  const replies = new Map(); // By session: the latest finished text.
  const summaries = new Set(); // The messages that compaction wrote.
  const carriers = new Set(); // The prompts that carry memory.
  const started = new Set();
  let queue = Promise.resolve();

  async function about(id) {
    if (!sessions.has(id)) {
      const { data } = await client.session.get({ path: { id } });
      const own = { session: id, cwd: data.directory, permission: data.permission };
      sessions.set(id, data.parentID ? { ...(await about(data.parentID)), subagent: id } : own);
    }
    return sessions.get(id);
  }

  // OpenCode does not wait for an event's handler, so a queue keeps the turns in order.
  function hook(type, id, fields = {}) {
    const send = async () => {
      const answer = await call({ type, mode, ...(await about(id)), ...fields });
      if (answer.systemMessage) void client.tui.showToast({ body: { message: answer.systemMessage, variant: "info" } });
      return { text: answer.hookSpecificOutput?.additionalContext, reason: answer.reason };
    };
    queue = queue.then(send).catch((error) => {
      void client.app.log({ body: { service: "munshi", level: "error", message: String(error) } });
      return {};
    });
    return queue;
  }

  return {
    async config(settings) {
      (settings.mcp ??= {}).munshi ??= { type: "local", command: wiring.server };
    },

    async "command.execute.before"({ command, sessionID, arguments: words }) {
      commands.set(sessionID, `/${command} ${words}`.trim());
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const texts = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (texts.length && texts.every((part) => part.ignored)) return; // It is only for the screen.
      const typed = commands.get(sessionID);
      commands.delete(sessionID);
      // This is saved with the session, so that an import too knows the template from the typing.
      if (typed) for (const part of texts) part.metadata = { ...part.metadata, munshi: { typed } };
      if (!started.has(sessionID)) {
        started.add(sessionID);
        await hook("start", sessionID);
      }
      const { text, reason } = await hook("prompt", sessionID, { parts: texts });
      if (reason) {
        // The model is not sent an ignored part, and only an error keeps a prompt from it.
        const shown = [{ type: "text", text: reason, ignored: true }];
        const body = { noReply: true, agent: message.agent, model: message.model, parts: shown };
        await client.session.prompt({ path: { id: sessionID }, body });
        throw new Error("Munshi answered this itself.");
      }
      if (!text) return;
      const id = `${parts.at(-1).id}m`; // Parts are ordered by id.
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
      carriers.add(message.id);
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      const { exit, answers } = result?.metadata ?? {};
      const state = { status: "completed", input: args, output: exit ? result.output : "", metadata: { exit, answers } };
      const { text } = await hook("tool", sessionID, { parts: [{ type: "tool", tool, state }] });
      if (text) result.output += `\n\n${text}`;
    },

    async event({ event: { type, properties } }) {
      const { part, info, sessionID, messageID } = properties ?? {};
      if (type === "message.updated" && info.summary === true) summaries.add(info.id);
      if (type === "message.part.updated") {
        if (part.type === "text" && part.time?.end && !summaries.has(part.messageID)) replies.set(part.sessionID, part);
        if (part.state?.status === "error") await hook("tool_error", part.sessionID, { parts: [part] });
      }
      if (type === "session.idle" && replies.has(sessionID)) {
        const parts = [replies.get(sessionID)];
        replies.delete(sessionID);
        await hook("reply", sessionID, { parts });
      }
      const undone = type === "message.removed" && carriers.delete(messageID);
      if (type === "session.compacted" || undone) await hook("emptied", sessionID);
    },

    async dispose() {
      const last = [...started].findLast((id) => sessions.has(id) && !sessions.get(id).subagent);
      await (last ? hook("end", last) : queue);
    },
  };
};
