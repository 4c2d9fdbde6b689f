-- The `shadowctl attach` process, which holds the unsaved files and passes events on.
local cli = require("shadowd.cli")
local task = require("shadowd.task")
local text = require("shadowd.text")

local M = { connected = false }

local request = { unsaved = {}, reviewing = false }
local process, sent, held = nil, 0, 0
local listeners, waiting = {}, {}
local warned = false

--- Events are those of `attach`, and "unsaved" when the set of unsaved files has changed.
function M.listen(listener)
  table.insert(listeners, listener)
end

local function announce(event)
  for _, listener in ipairs(listeners) do
    listener(event)
  end
end

local function release()
  local woken = waiting
  waiting = {}
  for _, wake in ipairs(woken) do
    wake()
  end
end

local function send()
  if process and not process:is_closing() then
    sent = sent + 1
    process:write(vim.json.encode(request) .. "\n")
  end
end

local function hear(event)
  if event.error then
    M.problem = event.error
  elseif event.kind == "held" then
    M.connected, M.problem, held, warned = true, nil, event.request, false
    release()
  else
    if event.kind == "subscribed" or event.kind == "stopped" then
      M.connected = event.kind == "subscribed"
    elseif event.kind == "promoted" or event.kind == "undone" then
      vim.cmd("silent! checktime")
    end
    announce(event)
  end
  if event.kind == "stopped" then
    release()
  end
end

local function warn()
  if M.problem and #request.unsaved > 0 and not warned then
    warned = true
    text.say("Unsaved files are not protected. See :checkhealth shadowd", "WARN")
  end
end

local function start()
  local rest = ""
  local function read(_, data)
    local lines = vim.split(rest .. (data or ""), "\n", { plain = true })
    rest = table.remove(lines)
    for _, line in ipairs(lines) do
      hear(cli.decode(line) or {})
    end
  end
  local function ended(result)
    local worked = held > 0 and not M.problem
    process = nil
    if worked and vim.v.exiting == vim.NIL then
      start()
    else
      M.problem = M.problem or { message = "`shadowctl attach` ended.", hint = result.stderr }
    end
    hear({ kind = "stopped" })
    warn()
  end
  sent, held = 0, 0
  local options = { stdin = true, stdout = vim.schedule_wrap(read) }
  process, M.problem = cli.spawn({ "attach" }, options, vim.schedule_wrap(ended))
  send()
end

--- Until the next call, no client's promote or undo writes these files.
function M.hold(paths)
  local changed = not vim.deep_equal(paths, request.unsaved)
  request.unsaved = paths
  if not process and not M.problem then
    start()
  elseif changed then
    send()
  end
  if changed then
    warn()
    announce({ kind = "unsaved" })
  end
end

--- In a task. Returns once the daemon runs, knows what is unsaved, and tells of shadows and saves.
function M.ready()
  -- Saves cost the daemon a watch on every folder, so they wait for the first review.
  if not request.reviewing then
    request.reviewing = true
    send()
  end
  while not (M.connected and held == sent) do
    if not process then
      start()
    elseif not M.connected then
      cli.call({ "start" })
    end
    if process and not (M.connected and held == sent) then
      task.await(function(done)
        table.insert(waiting, done)
      end)
    end
    if M.problem then
      error(M.problem)
    end
  end
end

return M
