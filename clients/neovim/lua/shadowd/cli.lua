-- Runs shadowctl.
local task = require("shadowd.task")

local M = {}

M.missing = {
  code = "missing",
  message = "shadowctl was not found.",
  hint = "Put it on the PATH, or name it in g:shadowd_path.",
}

function M.program()
  local named = vim.g.shadowd_path
  for _, name in ipairs(named and { named } or { "shadowctl", "~/.local/bin/shadowctl" }) do
    local path = vim.fn.exepath(vim.fs.normalize(name))
    if path ~= "" then
      return path
    end
  end
end

--- Python writes a byte that is not UTF-8 as half of a surrogate pair, which vim.json refuses.
function M.decode(json)
  json = json:gsub([[\\]], [[\u005c]])
  local with_bytes = json:gsub([[()\udc([89a-f]%x)]], function(at, hex)
    local paired = json:sub(at - 6, at - 1):find([[^\ud[89ab]%x%x]])
    return not paired and string.char(tonumber(hex, 16))
  end)
  local ok, value = pcall(vim.json.decode, with_bytes, { luanil = { object = true } })
  return ok and type(value) == "table" and value or nil
end

--- Returns the process, or nil and why not.
function M.spawn(words, options, on_exit)
  local program = M.program()
  if not program then
    return nil, M.missing
  end
  local ok, process = pcall(vim.system, { program, unpack(words) }, options, on_exit)
  if ok then
    return process
  end
  return nil, { code = "missing", message = "shadowctl did not start.", hint = process }
end

--- In a task. `job.stdin` is the input, and `job.process` is set, for cancelling.
--- `job.on_findings` gets those that --stream prints before the reply.
function M.output(words, job)
  job = job or {}
  local rest = ""
  local function read(_, data)
    rest = rest .. (data or "")
    while job.on_findings and rest:find('^{"findings".-\n') do
      local line
      line, rest = rest:match("^(.-)\n(.*)")
      vim.schedule(function()
        job.on_findings(M.decode(line).findings)
      end)
    end
  end
  return task.await(function(done)
    local problem
    job.process, problem = M.spawn(words, { stdin = job.stdin, stdout = read }, function(ended)
      done(vim.tbl_extend("force", ended, { stdout = rest }))
    end)
    if problem then
      done({ code = 127, stdout = "", stderr = problem.message .. "\n" .. problem.hint })
    end
  end)
end

--- In a task. The JSON reply, in which every kind of failure is `error`.
function M.try(words, job)
  local ended = M.output({ words[1], "--json", unpack(words, 2) }, job)
  local complaint = vim.trim(ended.stderr)
  local message = complaint ~= "" and complaint or "shadowctl ended without an answer."
  return M.decode(ended.stdout) or { error = { code = "no_answer", message = message } }
end

--- As `try`, but a failure ends the task.
function M.call(words, job)
  local reply = M.try(words, job)
  return reply.error and error(reply.error) or reply
end

return M
