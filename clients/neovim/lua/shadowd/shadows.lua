-- The open shadows, kept up to date.
local link = require("shadowd.link")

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

link.listen(function(event)
  if event.kind == "shadows" then
    M.open, M.warnings = event.shadows, event.warnings
    M.changed()
  elseif event.kind == "stopped" then
    M.changed()
  end
end)

return M
