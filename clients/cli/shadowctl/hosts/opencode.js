// Written by `shadowctl install opencode`, and removed by `shadowctl uninstall opencode`.
import { execFile, execFileSync } from "node:child_process"

const PROGRAM = "shadowctl"
const WORDS = ["hook", "opencode"]

export const Shadowd = async ({ client, directory }) => {
  const sentBack = new Set()
  const turns = new Map()
  const payload = (event, sessionID, rest) =>
    JSON.stringify({ hook_event_name: event, session_id: sessionID, cwd: directory, ...rest })
  const read = (error, output) => {
    let reply = { systemMessage: `shadowd could not check: ${error?.message ?? "no answer"}` }
    try {
      reply = JSON.parse(output)
    } catch {}
    const body = { message: reply.systemMessage, variant: "info" }
    if (body.message) client.tui.showToast({ body }).catch(() => {})
    return reply
  }
  const hook = (...about) =>
    new Promise((done) => {
      const child = execFile(PROGRAM, WORDS, (error, output) => done(read(error, output)))
      child.stdin.on("error", () => {}).end(payload(...about))
    })

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      turns.set(sessionID, { agent: message.agent, model: message.model })
      if (sentBack.has(sessionID)) return
      await hook("chat.message", sessionID, { prompt: parts.find((part) => part.text)?.text })
    },
    "tool.execute.after": async ({ sessionID, tool }, result) => {
      const reply = await hook("tool.execute.after", sessionID, { tool_name: tool })
      const text = reply.hookSpecificOutput?.additionalContext
      if (text && Array.isArray(result?.content)) result.content.push({ type: "text", text })
      else if (text && result) result.output += `\n\n${text}`
    },
    // Nothing holds a stop back, and `opencode run` exits once the session is idle. So the check
    // blocks the thread at the end of the last step, and its prompt joins the turn.
    event: ({ event }) => {
      if (event.type === "session.idle") sentBack.delete(event.properties.sessionID)
      const part = event.type === "message.part.updated" && event.properties.part
      if (part?.type !== "step-finish" || part.reason !== "stop") return
      const id = part.sessionID
      const input = payload("session.idle", id, { stop_hook_active: sentBack.has(id) })
      let reply
      try {
        reply = read(null, execFileSync(PROGRAM, WORDS, { input }))
      } catch (error) {
        reply = read(error, "")
      }
      if (reply.decision !== "block") return
      sentBack.add(id)
      const body = { ...turns.get(id), parts: [{ type: "text", text: reply.reason }] }
      client.session.promptAsync({ path: { id }, body }).catch(() => {})
    },
  }
}
