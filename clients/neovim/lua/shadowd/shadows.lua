-- The open shadows, kept up to date.
local cli = require("shadowd.cli")
local link = require("shadowd.link")
local task = require("shadowd.task")

local M = { open = {}, warnings = {} }

local listeners = {}

--- For whatever shows a shadow or its verdict.
function M.on_change(listener)
  table.insert(listeners, listener)
end

function M.changed()
  for _, listener in ipairs(listeners) do
    listener()
  end
end

function M.get(id)
  return vim.iter(M.open):find(function(shadow)
    return shadow.id == id
  end)
end

--- Names repeat between workspaces, so the id is always there. Takes a promotion too.
function M.label(shadow)
  return shadow.name == "" and shadow.id or ("%s (%s)"):format(shadow.name, shadow.id:sub(1, 6))
end

function M.place(shadow)
  return vim.fn.fnamemodify(shadow.workspace, ":~")
end

--- In a task.
function M.refresh()
  local status = cli.try({ "status" })
  if not status.error then
    M.open, M.warnings = status.shadows, status.warnings
    M.changed()
  end
end

local refresh_soon = task.coalesced(M.refresh)

link.listen(function(event)
  if event.kind == "stopped" then
    M.changed()
  elseif not vim.list_contains({ "linted", "unsaved", "workspace_changed" }, event.kind) then
    refresh_soon()
  end
end)

return M
