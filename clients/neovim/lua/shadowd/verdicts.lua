-- What promoting each shadow would do, for as long as that is known.
local cli = require("shadowd.cli")
local link = require("shadowd.link")
local report = require("shadowd.report")
local shadows = require("shadowd.shadows")
local task = require("shadowd.task")

local M = {}

local known, jobs = {}, {}

local function abort(id)
  local job = jobs[id]
  jobs[id] = nil
  if job and job.process then
    job.process:kill("sigterm")
  end
end

--- In a task, which ends if this is cancelled. `words` are a promote or an undo of `subject`.
function M.dry_run(subject, words)
  abort(subject.id)
  local job, early = { subject = subject, verdict = { summary = "Checking..." } }, {}
  function job.on_findings(findings)
    job.verdict = report.describe({ introduced = vim.list_extend(early, findings), files = { {} } })
    job.verdict.summary = "Checking... " .. job.verdict.summary
    shadows.changed()
  end
  jobs[subject.id] = job
  shadows.changed()
  local function run(...)
    local reply = cli.try(vim.list_extend(vim.list_slice(words), { "--dry-run", ... }), job)
    return jobs[subject.id] == job and reply or task.stop()
  end
  local reply, untested
  if words[1] == "undo" then
    reply, untested = run(), "An undo is only linted."
  else
    reply = run("--check", "--stream")
    if reply.error and reply.error.code == "no_sandbox" then
      reply, untested = run(), reply.error.message
    end
  end
  reply.untested = not reply.error and untested or nil
  reply.outdated = job.outdated
  jobs[subject.id] = nil
  vim.schedule(shadows.changed)
  return reply
end

--- Keeps the verdict on a whole shadow, unless something has changed while it was made.
function M.record(shadow, reply)
  if not reply.outdated then
    known[shadow.id] = report.describe(reply)
    known[shadow.id].subject = shadow
  end
end

--- In a task.
function M.check(shadow)
  local reply = M.dry_run(shadow, { "promote", shadow.id })
  M.record(shadow, reply)
  return reply
end

local function promoted(shadow)
  return shadow.changed_files > 0 and shadow.unpromoted_files == 0
end

--- Checks it, unless there is a verdict or one is on its way.
function M.want(shadow)
  if link.connected and not (known[shadow.id] or jobs[shadow.id] or promoted(shadow)) then
    task.run(M.check, shadow)
  end
end

function M.cancel()
  for id, job in pairs(jobs) do
    known[id] = { summary = "Check cancelled", subject = job.subject }
    abort(id)
  end
  shadows.changed()
end

--- As { text, highlight }.
function M.of(shadow)
  local verdict = jobs[shadow.id] and jobs[shadow.id].verdict
    or promoted(shadow) and { summary = "Promoted" }
    or known[shadow.id]
  return verdict and { verdict.summary, verdict.highlight } or { "Not checked" }
end

local function concerns(event, subject)
  if vim.list_contains({ "changed", "opened", "closed" }, event.kind) then
    -- Accepting changes no file. Rejecting does, and has an event of its own.
    return event.shadow_id == subject.id and event.detail ~= "review"
  elseif vim.list_contains({ "workspace_changed", "promoted", "undone" }, event.kind) then
    return vim.fs.relpath(event.workspace, subject.workspace)
      or vim.fs.relpath(subject.workspace, event.workspace)
  end
  return vim.list_contains({ "subscribed", "stopped", "lost", "unsaved" }, event.kind)
end

link.listen(function(event)
  for id, verdict in pairs(known) do
    if concerns(event, verdict.subject) then
      known[id] = nil
      vim.schedule(shadows.changed)
    end
  end
  for _, job in pairs(jobs) do
    job.outdated = job.outdated or concerns(event, job.subject)
  end
end)

vim.api.nvim_create_autocmd("VimLeavePre", {
  callback = function()
    vim.tbl_map(abort, vim.tbl_keys(jobs))
  end,
})

return M
