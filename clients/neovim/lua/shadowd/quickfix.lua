-- A verdict's items in the quickfix list.
local report = require("shadowd.report")
local shadows = require("shadowd.shadows")
local source = require("shadowd.source")
local text = require("shadowd.text")

local M = {}

--- A report counts the lines of the merged file, which the user's own edits may have shifted.
local function nearest(lines, line, wanted)
  for distance = 0, wanted ~= "" and #lines + line or -1 do
    for _, number in ipairs({ line - distance, line + distance }) do
      local found = lines[number]
      if found and vim.trim(vim.fn.strcharpart(text.line(found), 0, 400)) == wanted then
        return number
      end
    end
  end
  return line
end

--- Reports count code points, and the quickfix list bytes.
local function byte_column(line_text, column)
  local before = vim.fn.strcharpart(line_text, 0, column - 1)
  return #before + column - vim.fn.strchars(before)
end

--- In a task. A file that would be written opens as the shadow has it, and any other as it is.
function M.fill(shadow, reply)
  local verdict, written, loaded, entries = report.describe(reply), {}, {}, {}
  for _, file in ipairs(reply.files or {}) do
    written[file.path] = true
  end
  for _, item in ipairs(verdict.items) do
    local message = text.line((item.message:gsub("%s*\n%s*", " ")))
    local entry = { type = item.type, text = ("%s: %s"):format(item.kind, message) }
    local path = item.path or ""
    if path ~= "" then
      if written[path] and not loaded[path] then
        loaded[path] = { source.load(shadow, path, reply.revision) }
      end
      local page, lines = unpack(loaded[path] or {})
      local line_text = text.line(text.as_utf8(item.line_text or ""))
      entry.bufnr = page and page.buffer or vim.fn.bufadd(vim.fs.joinpath(shadow.workspace, path))
      entry.module, entry.lnum = text.line(path), math.max(item.line or 1, 1)
      if (item.cell or 0) > 0 then
        entry.lnum, entry.text = 1, ("cell %d, line %d: %s"):format(item.cell, item.line, entry.text)
      else
        entry.lnum = nearest(lines or {}, entry.lnum, page and vim.trim(line_text) or "")
        entry.col = item.column and byte_column(line_text, item.column)
      end
    end
    table.insert(entries, entry)
  end
  local ours = vim.fn.getqflist({ context = 0 }).context == "shadowd"
  local title = text.line(("%s: %s"):format(shadows.label(shadow), verdict.summary))
  if #entries > 0 or ours then
    vim.fn.setqflist({}, ours and "r" or " ", { title = title, items = entries, context = "shadowd" })
  end
  return verdict
end

--- Without taking the cursor, which may be anywhere by the time that a check ends.
function M.open()
  local window = vim.api.nvim_get_current_win()
  vim.cmd("botright copen " .. math.min(vim.fn.getqflist({ size = 0 }).size + 2, 10))
  vim.bo.modeline = false
  vim.api.nvim_set_current_win(window)
end

return M
