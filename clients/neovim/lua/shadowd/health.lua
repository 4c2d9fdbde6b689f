-- :checkhealth shadowd
local cli = require("shadowd.cli")
local link = require("shadowd.link")
local text = require("shadowd.text")

local M = {}

function M.check()
  local health, program = vim.health, cli.program()
  health.start("The plugin")
  if not vim.g.loaded_shadowd then
    health.error("It is not loaded, so unsaved files are not protected.", "Do not load it lazily.")
  end
  if not program then
    return health.error(cli.missing.message, cli.missing.hint)
  end
  local function run(...)
    return vim.system({ program, ... }, { text = true }):wait(60000)
  end
  if run("attach", "--help").code ~= 0 then
    return health.error(program .. " has no `attach`.", "Install the shadowctl of this plugin's clone.")
  end
  health.ok(("%s, at %s"):format(vim.trim(run("--version").stdout), program))
  if link.problem then
    local advice = { link.problem.hint or "", ":Shadow tries again." }
    health.error("Unsaved files are not protected: " .. link.problem.message, advice)
  elseif link.connected then
    health.ok("Unsaved files are protected.")
  else
    health.info("Not connected. That happens once a file is open and the daemon runs.")
  end

  health.start("shadowctl doctor")
  local ended = run("doctor", "--json")
  local reply = cli.decode(ended.stdout) or {}
  if not reply.checks then
    return health.error(reply.error and reply.error.message or "It gave no answer. " .. ended.stderr)
  end
  for _, check in ipairs(reply.checks) do
    local line = text.line(check.name .. ": " .. check.detail)
    if check.ok then
      health.ok(vim.trim(line .. "\n" .. check.hint))
    else
      health.error(line, check.hint)
    end
  end
end

return M
