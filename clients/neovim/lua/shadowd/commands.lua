-- :Shadow and its subcommands.
local cli = require("shadowd.cli")
local diff = require("shadowd.diff")
local link = require("shadowd.link")
local list = require("shadowd.list")
local quickfix = require("shadowd.quickfix")
local shadows = require("shadowd.shadows")
local task = require("shadowd.task")
local text = require("shadowd.text")
local unsaved = require("shadowd.unsaved")
local verdicts = require("shadowd.verdicts")
local writing = require("shadowd.writing")

local M = {}

local function ready()
  unsaved.update()
  link.ready()
end

local function check(shadow)
  local reply = verdicts.check(shadow)
  local verdict = quickfix.fill(shadow, reply)
  if #verdict.items > 0 and vim.fn.mode(1) == "n" then
    quickfix.open()
  end
  local outdated = reply.outdated and ", but files have changed since" or ""
  text.say(("%s: %s%s"):format(shadows.label(shadow), verdict.summary, outdated))
end

local function close(shadow)
  cli.call({ "close", shadow.id })
  text.say(("Closed %s. The list can restore it."):format(shadows.label(shadow)))
end

local function try(register)
  local edit = table.concat(vim.tbl_map(function(line)
    return (line:gsub("\n", "\0"))
  end, vim.fn.getreg(register, 1, true)), "\n")
  if vim.trim(edit) == "" then
    task.stop("That register is empty.")
  end
  local here = assert(vim.uv.cwd())
  local workspace = vim.fs.root(here, ".git") or here
  local words, copies = unsaved.for_open(workspace)
  local shadow = cli.try({ "open", workspace, unpack(words) })
  vim.tbl_map(os.remove, copies)
  local reply = shadow.error and shadow or cli.try({ "apply", shadow.id }, { stdin = edit .. "\n" })
  if reply.error then
    if shadow.id then
      cli.try({ "close", "--purge", shadow.id })
    end
    error(reply.error)
  end
  diff.open(shadow)
  vim.tbl_map(text.say, vim.list_extend(shadow.warnings, reply.warnings))
end

local ON_SHADOW =
  { diff = diff.open, check = check, promote = writing.promote, undo = writing.undo, close = close }

local function run(name, argument)
  if name == "cancel" then
    return verdicts.cancel()
  elseif not (ON_SHADOW[name] or name == "list" or name == "try") then
    task.stop(("There is no :Shadow %s. See :help :Shadow"):format(name))
  end
  local id = argument ~= "" and argument or vim.b.shadowd_id
  if ON_SHADOW[name] and not id then
    task.stop("Name a shadow, or pick one from :Shadow.")
  end
  ready()
  if name == "try" then
    return try(argument ~= "" and argument or '"')
  elseif name == "list" then
    return list.open()
  end
  -- The daemon knows what a name or a prefix means here.
  ON_SHADOW[name](shadows.get(id) or cli.call({ "status", "--", id }))
end

function M.run(words)
  local name, argument = vim.trim(words):match("^(%S*)%s*(.*)$")
  task.run(run, name == "" and "list" or name, argument)
end

--- In a task.
function M.undo(promotion)
  ready()
  writing.undo(promotion)
end

function M.complete(lead, line)
  local name, words = line:match("^%s*%S+%s+(%S+)%s"), {}
  if not name then
    words = { "list", "diff", "check", "cancel", "promote", "undo", "close", "try" }
  elseif ON_SHADOW[name] then
    local program = cli.program()
    local ended = program and vim.system({ program, "status", "--json" }):wait(2000)
    local open = (ended and cli.decode(ended.stdout) or {}).shadows or {}
    for _, shadow in ipairs(open) do
      local namesakes = vim.tbl_filter(function(other)
        return other.name == shadow.name
      end, open)
      table.insert(words, shadow.name ~= "" and #namesakes == 1 and shadow.name or shadow.id)
    end
  end
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

return M
