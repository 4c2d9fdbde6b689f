-- Coroutines, so that steps which wait read in order and never block the editor.
local text = require("shadowd.text")

local M = {}

local function resume(thread, ...)
  local ok, problem = coroutine.resume(thread, ...)
  if ok then
    return
  elseif type(problem) ~= "table" then
    text.say(debug.traceback(thread, problem), "ERROR")
  elseif problem.message then
    text.say(problem.message .. "\n" .. (problem.hint or ""), "WARN")
  end
end

function M.run(work, ...)
  resume(coroutine.create(work), ...)
end

--- Ends the running task, with a word to the user if there is a message.
function M.stop(message, hint)
  error({ message = message, hint = hint })
end

--- Returns what `start` passes to its callback.
function M.await(start)
  local thread = assert(coroutine.running())
  start(vim.schedule_wrap(function(...)
    resume(thread, ...)
  end))
  return coroutine.yield()
end

--- A function, for use in a task, that runs `work` once that of all earlier calls has ended.
function M.queue()
  local waiting, busy = {}, false
  return function(work)
    if busy then
      M.await(function(wake)
        table.insert(waiting, wake)
      end)
    end
    busy = true
    local ok, problem = pcall(work)
    local wake = table.remove(waiting, 1)
    busy = wake ~= nil
    if wake then
      wake()
    end
    if not ok then
      error(problem, 0)
    end
  end
end

--- A function that runs `work` soon: once for a burst of calls, and never twice at a time.
function M.coalesced(work)
  local wanted, running = false, false
  local function drain()
    wanted = false
    local ok, problem = pcall(work)
    running = wanted
    if wanted then
      vim.defer_fn(function()
        M.run(drain)
      end, 100)
    end
    if not ok then
      error(problem, 0)
    end
  end
  return function()
    wanted = true
    if not running then
      running = true
      vim.schedule(function()
        M.run(drain)
      end)
    end
  end
end

return M
