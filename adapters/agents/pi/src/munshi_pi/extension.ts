// Munshi for pi: hands events to the hook client, and adds what it answers to the conversation.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";

const wiring: any = /* wiring */ {};

type Result = { failed: boolean; output: string; errors: string };

function run(command: string[], input: string, options: object): Promise<Result> {
  return new Promise((resolve) => {
    const settings = { windowsHide: true, maxBuffer: 1 << 24, ...options };
    const child = execFile(command[0], command.slice(1), settings, (error, output, errors) =>
      resolve({ failed: !!error, output, errors: errors || error?.message || "" }),
    );
    child.stdin?.on("error", () => {}); // It left without reading, which the result shows.
    child.stdin?.end(input);
  });
}

// A hook records its own failures, so here one only means that there is nothing to add.
async function ask(event: object, ctx: any): Promise<any> {
  const about = { session: ctx.sessionManager.getSessionId(), cwd: ctx.cwd, mode: ctx.mode };
  const { failed, output } = await run(wiring.hook, JSON.stringify({ ...event, ...about }), { timeout: 3000 });
  const answer = JSON.parse((!failed && output) || "{}");
  if (answer.systemMessage) ctx.ui.notify(answer.systemMessage, "info");
  return answer;
}

const contextOf = (answer: any): string => answer.hookSpecificOutput?.additionalContext ?? "";
const hook = async (event: object, ctx: any) => contextOf(await ask(event, ctx));

// For what a person typed or chose, which must not look as if it came from the agent's shell.
function forUser(ctx: any, ...words: string[]): Promise<Result> {
  const { PI_CODING_AGENT, ...env } = process.env;
  return run([...wiring.munshi, ...words], "", { cwd: ctx.cwd, env });
}

function show(ctx: any, { failed, output, errors }: Result) {
  const text = `${output}${errors}`.trim();
  if (ctx.hasUI) ctx.ui.notify(text, failed ? "warning" : "info");
  else console.error(text);
}

export default function (pi: any) {
  // With the account and a repository both wired, the copy that is loaded first serves.
  const others = { found: false };
  pi.events.emit("munshi", others);
  if (others.found || !existsSync(wiring.hook[0])) return;
  pi.events.on("munshi", (asker: typeof others) => (asker.found = true));

  let pending = "";
  for (const type of ["session_start", "session_compact", "session_shutdown"]) {
    pi.on(type, async (_: any, ctx: any) => void (await hook({ type }, ctx)));
  }
  pi.on("input", async ({ images, ...event }: any, ctx: any) => {
    const answer = await ask(event, ctx);
    pending = contextOf(answer);
    if (answer.decision !== "block") return;
    show(ctx, { failed: false, output: answer.reason, errors: "" }); // It was `/munshi`.
    return { action: "handled" };
  });
  pi.on("before_agent_start", () => {
    const content = pending;
    pending = "";
    if (content) return { message: { customType: "munshi", content, display: false } };
  });
  pi.on("tool_result", async ({ details, structuredContent, ...event }: any, ctx: any) => {
    const text = await hook({ ...event, content: event.isError ? event.content : [] }, ctx);
    if (text) return { content: [...event.content, { type: "text", text }] };
  });
  pi.on("agent_end", async ({ type, messages }: any, ctx: any) => {
    await hook({ type, messages: messages.slice(-1), transcript: ctx.sessionManager.getSessionFile() }, ctx);
  });

  const disabled = !/^(0|false|no|off|)$/i.test(process.env.MUNSHI_DISABLED ?? "");
  for (const tool of disabled ? [] : wiring.tools) {
    pi.registerTool({
      ...tool,
      async execute(_: string, params: object, signal: AbortSignal, __: unknown, ctx: any) {
        const command = [...wiring.munshi, "tool", tool.name, "-", "--tools", "pi"];
        const { failed, output, errors } = await run(command, JSON.stringify(params), { cwd: ctx.cwd, signal });
        if (failed) throw new Error(output || errors);
        return { content: [{ type: "text", text: output }], details: {} };
      },
    });
  }

  pi.registerCommand("memory-doctor", {
    description: "Check that Munshi is recording and recalling",
    handler: async (_: string, ctx: any) => show(ctx, await forUser(ctx, "doctor")),
  });
  pi.registerCommand("memory-inbox", {
    description: "Review the changes to memory that wait for you",
    handler: async (_: string, ctx: any) => {
      const listed = await forUser(ctx, "inbox", "--json");
      const waiting = listed.failed || !ctx.hasUI ? [] : JSON.parse(listed.output);
      if (!waiting.length) return show(ctx, await forUser(ctx, "inbox"));
      for (const { id, effects, reason } of waiting) {
        const question = `${effects.join("; ")} (it waits because ${reason})`;
        const choice = await ctx.ui.select(question, ["accept", "reject", "skip"]);
        if (!choice) return;
        if (choice !== "skip") show(ctx, await forUser(ctx, choice, id));
      }
    },
  });
}
