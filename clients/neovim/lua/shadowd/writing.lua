-- Promote and undo: show what would be written, judge exactly that, ask, and write it.
local cli = require("shadowd.cli")
local diff = require("shadowd.diff")
local link = require("shadowd.link")
local question = require("shadowd.question")
local quickfix = require("shadowd.quickfix")
local report = require("shadowd.report")
local shadows = require("shadowd.shadows")
local task = require("shadowd.task")
local text = require("shadowd.text")
local verdicts = require("shadowd.verdicts")

local M = {}

local ON_CONFLICT = { m = "markers", o = "overwrite", s = "stash" }
local OF_A_KIND = 3

--- A few items of each kind, so that a hundred errors cannot push a suppression out of sight.
local function verdict_rows(title, verdict)
  local rows, counts = { { { title, "Title" } }, { { verdict.summary, verdict.highlight } } }, {}
  for _, item in ipairs(verdict.items) do
    counts[item.kind] = (counts[item.kind] or 0) + 1
    local place = (item.path or "") .. ((item.line or 0) > 0 and ":" .. item.line or "")
    local message = vim.fn.strcharpart(text.line(text.lines(item.message)[1]), 0, 200)
    if counts[item.kind] <= OF_A_KIND then
      local about = vim.trim(place .. "  " .. message)
      table.insert(rows, { { "  " .. item.kind .. "  ", "Comment" }, { about } })
    elseif counts[item.kind] == OF_A_KIND + 1 then
      table.insert(rows, { { "  and more of those", "Comment" } })
    end
  end
  return rows
end

--- Asks how to get past a refusal, and returns the flags for that.
local function way_past(reply)
  if reply.error.code == "rival_promoted" then
    question.ask({ { { reply.error.message } } }, { { "y", "undo that in the same step" } })
    return { "--undo-rivals" }
  elseif reply.error.code ~= "conflict" then
    error(reply.error)
  end
  local unsaved = vim.tbl_filter(function(conflict)
    return conflict.kind == "unsaved"
  end, reply.conflicts or {})
  if #unsaved > 0 then
    task.stop(("Unsaved changes in %s. Save or revert them first."):format(text.paths(unsaved)))
  end
  local rows = verdict_rows("The workspace has conflicting changes.", report.describe(reply))
  local choices = { { "m", "write markers" }, { "o", "overwrite mine" }, { "s", "stash mine" } }
  return { "--on-conflict", ON_CONFLICT[question.ask(rows, choices)] }
end

--- The dry run that the user has agreed to. `words` gains the flags that they chose.
local function agree(subject, words, verb, on_reply)
  local window = vim.api.nvim_get_current_win()
  text.say("Checking what would be written...")
  local reply = verdicts.dry_run(subject, words)
  on_reply(reply)
  vim.api.nvim_echo({}, false, {})
  -- A question must not catch keys that were meant for something else.
  if vim.api.nvim_get_current_win() ~= window or vim.fn.mode(1) ~= "n" then
    local summary = report.describe(reply).summary
    task.stop(("%s. Nothing was written: %s again."):format(summary, words[1]))
  elseif reply.error then
    return agree(subject, vim.list_extend(words, way_past(reply)), verb, on_reply)
  elseif words[1] == "promote" and #reply.files == 0 and #reply.undone == 0 then
    task.stop("There is nothing new to promote.")
  end
  local verdict = report.describe(reply)
  local rival = #reply.undone > 0 and ", and undo its rival" or ""
  local title = ("%s %s in %s%s?"):format(verb, shadows.label(subject), shadows.place(subject), rival)
  local rows = verdict_rows(title, verdict)
  local files = ("Writes %s: %s"):format(text.count(#reply.files, "file"), text.paths(reply.files))
  table.insert(rows, { { files } })
  local sound = verdict.highlight == "ShadowdGood" or (reply.untested and reply.clean)
  question.ask(rows, { { "y", words[1] .. (sound and "" or " anyway") } })
  return reply
end

--- Without the messages of tests and tools, which differ from run to run.
local function gist(reply)
  local verdict = report.describe(reply)
  return { verdict.summary, vim.tbl_map(function(item)
    return { item.kind, item.path, item.id, item.severity and item.message }
  end, verdict.items) }
end

--- `last_look` may yet end the task, when nothing slow is left to do.
local function write(subject, words, agreed, done, last_look)
  local function refuse(reply)
    task.stop("Nothing was written. The verdict has changed: " .. report.describe(reply).summary)
  end
  link.ready()
  -- The workspace may have been saved to while the question was open.
  if agreed.clean and not vim.list_contains(words, "--on-conflict") then
    vim.list_extend(words, { "--require-clean", not agreed.untested and "--check" or nil })
  else
    local now = verdicts.dry_run(subject, words)
    if not vim.deep_equal(gist(now), gist(agreed)) then
      last_look()
      refuse(now)
    end
  end
  last_look()
  local reply = cli.try(words)
  if reply.error and reply.error.code == "not_clean" then
    refuse(reply)
  elseif reply.error then
    error(reply.error)
  end
  vim.cmd("silent! checktime")
  -- With a rival, `files` has that one's too.
  local what = #reply.undone > 0 and ", and undid its rival" or ": " .. text.count(#reply.files, "file")
  local message = ("%s %s%s."):format(done, shadows.label(subject), what)
  text.say(table.concat({ message, unpack(reply.warnings) }, "\n"))
  local marked = vim.iter(reply.conflicts):find(function(conflict)
    return conflict.line > 0
  end)
  if marked then
    vim.cmd("tab sbuffer " .. vim.fn.bufadd(vim.fs.joinpath(subject.workspace, marked.path)))
    vim.bo.buflisted = true
    vim.fn.cursor(marked.line, 1)
  end
end

local function hunk_ids(view, state)
  local ids = {}
  for _, file in ipairs(view.diff.files) do
    for _, hunk in ipairs(file.hunks) do
      table.insert(ids, (not state or hunk.state == state) and hunk.id or nil)
    end
  end
  return ids
end

local function ask_about_unread(view, ids)
  local unread = vim.tbl_filter(function(each)
    return vim.list_contains(ids, each.hunk.id)
  end, view.seen:unread(view.page.rows))
  if #unread == 0 then
    return
  end
  local places = vim.tbl_map(function(each)
    return each.hunk.path .. (each.hunk.new_start > 0 and ":" .. each.hunk.new_start or "")
  end, unread)
  view:offer()
  view:go_to(unread[1].number)
  local title = ("You have not seen all of %s: "):format(text.count(#unread, "hunk"))
  local rows = { { { title, "ShadowdDoubtful" }, { text.some(places) } } }
  table.insert(rows, { { "The first is above. R goes to the next." } })
  question.ask(rows, { { "y", "go on" } }, "read first")
end

local function promote(shadow, view)
  -- The page follows the shadow, so all that is asked and written is pinned to this moment.
  local revision, ids, accepted = view.diff.revision, hunk_ids(view), hunk_ids(view, "accepted")
  local words = { "promote", shadow.id, "--if-revision", tostring(revision) }
  local whole, state = #words, nil
  local function require_unchanged()
    if view.diff.revision ~= revision or not vim.deep_equal(ids, hunk_ids(view, state)) then
      task.stop("The shadow has changed meanwhile. Nothing was written.")
    end
  end
  if #accepted > 0 and #accepted < #ids then
    local rows = { { { ("%d of %d hunks are accepted."):format(#accepted, #ids) } } }
    if question.ask(rows, { { "o", "only the accepted" }, { "a", "all" } }) == "o" then
      ids, state = accepted, "accepted"
      table.insert(words, "--accepted-only")
    end
  end
  require_unchanged()
  ask_about_unread(view, ids)
  require_unchanged()
  local verb = state and "Promote the accepted hunks of" or "Promote"
  local agreed = agree(shadow, words, verb, function(reply)
    require_unchanged()
    if #words == whole then
      verdicts.record(shadow, reply)
    end
    quickfix.fill(shadow, reply)
  end)
  write(shadow, words, agreed, "Promoted", function()
    -- Accepting is no revision, so --if-revision would let another client's through.
    view:fetch()
    require_unchanged()
  end)
end

--- In a task.
function M.promote(shadow)
  local view = diff.load(shadow)
  if view.busy then
    task.stop("It is being promoted already.")
  end
  view.busy = true
  local ok, problem = pcall(promote, shadow, view)
  view.busy = false
  shadows.changed()
  if not ok then
    error(problem, 0)
  end
end

--- In a task. Takes a promotion, or a shadow for its last one.
function M.undo(subject)
  local words = { "undo", subject.id }
  local agreed = agree(subject, words, "Undo", function() end)
  words[2] = agreed.promotion_id -- by now, a shadow's last may be another
  write(subject, words, agreed, "Undid", function() end)
end

return M
